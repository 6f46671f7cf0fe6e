"""The errors that every interface shows to its user as they are."""


class InputError(ValueError):
    """A file or setting that cannot be used. The message names the cause and the way out."""


class CancelledError(Exception):
    """Raised inside long work whose job was cancelled."""
