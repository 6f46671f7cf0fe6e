"""Refusals, by the status that each gets. An `InputError` from the library gets 422."""

from collections.abc import Mapping

DISK_FULL = (
    "The server's disk is full. Nothing that was stored is harmed. Delete what you no longer "
    "need, or ask the administrator for room, and try again."
)


class RefusalError(Exception):
    status = 400

    def __init__(self, message: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.headers = headers


class NotSignedInError(RefusalError):
    status = 401

    def __init__(self, message: str = "Sign in, or send 'Authorization: Bearer TOKEN'.") -> None:
        super().__init__(message, {"WWW-Authenticate": "Bearer"})


class ForbiddenError(RefusalError):
    status = 403


class NotFoundError(RefusalError):
    """Also for what belongs to someone else, whose existence is private too."""

    status = 404


class ConflictError(RefusalError):
    status = 409


class TooLargeError(RefusalError):
    status = 413


class TooManyError(RefusalError):
    status = 429


class UnavailableError(RefusalError):
    status = 503


class DiskFullError(RefusalError):
    status = 507

    def __init__(self) -> None:
        super().__init__(DISK_FULL)
