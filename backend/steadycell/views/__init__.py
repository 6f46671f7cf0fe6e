"""Tables and files that are made on request from a prepared job."""
