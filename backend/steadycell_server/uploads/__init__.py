"""Files on their way in, by the tus protocol or in one request."""
