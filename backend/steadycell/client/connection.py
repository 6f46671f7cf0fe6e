"""Requests, refusals and waiting: what every call of the client shares."""

import copy
import io
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.cookiejar import CookieJar, DefaultCookiePolicy
from pathlib import Path
from typing import Any, Self

import httpx
import pandas as pd

from steadycell.errors import InputError
from steadycell.files import atomic_path

Json = dict[str, Any]
_OUTAGE_SECONDS = 120
_OUTAGE_STATUSES = (502, 503, 504)


class ApiError(Exception):
    """`status` is 401 when not signed in, 404 for what is missing or someone else's, and 503
    when the server cannot be reached."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class RefusedError(ApiError, InputError):
    """A file or setting that cannot be used (status 422), as in the library."""


class PendingError(TimeoutError):
    """The server is still at work. It carries on, and the same call later gets the answer."""


class Connection:
    def __init__(self, url: str, token: str | None = None) -> None:
        """`url` is the address of the home page, with any sub-path."""
        self._credentials = {"Authorization": f"Bearer {token}"} if token else {}
        self._http = httpx.Client(
            base_url=f"{url.rstrip('/')}/api/v1",
            # Copies made by `for_browser` share this client, so it must remember no cookie.
            cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
            timeout=httpx.Timeout(120, connect=10),
            limits=httpx.Limits(max_connections=None, keepalive_expiry=2),
            trust_env=httpx.URL(url).host not in ("127.0.0.1", "localhost", "::1"),
        )

    def for_browser(self, cookie_header: str | None) -> Self:
        """A cheap copy that acts as whoever sent this Cookie header: a user, the holder of
        read-only links, or a stranger."""
        other = copy.copy(self)
        other._credentials = {"Cookie": cookie_header} if cookie_header else {}
        return other

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _send(self, method: str, path: str, stream: bool = False, **request: Any) -> httpx.Response:
        request["headers"] = self._credentials | request.get("headers", {})
        request["params"] = given(**request.get("params", {}))
        try:
            response = self._http.send(
                self._http.build_request(method, path, **request), stream=stream
            )
        except httpx.TransportError as error:
            raise ApiError(503, f"The server cannot be reached: {error}") from error
        if not response.is_success:
            response.read()
            ours = response.headers.get("Content-Type") == "application/json"
            message = ours and response.json().get("message")
            raise failure(response.status_code, message or f"The server answered {response}.")
        return response

    def _get(self, path: str, **query: Any) -> Any:
        return self._send("GET", path, params=query).json()

    def _call(self, method: str, path: str, **body: Any) -> Any:
        response = self._send(method, path, json=body or None)
        return response.json() if response.content else None

    def _when_ready(
        self, path: str, query: Json, wait: float | None, stream: bool = False
    ) -> httpx.Response:
        """Ask until the answer is no longer 202."""
        for _ in polls(wait):
            response = self._send("GET", path, params=query, stream=stream)
            if response.status_code != 202:
                return response
            response.read()
        raise PendingError("The server is still working on this.")

    def _follow(self, path: str, wait: float | None) -> Iterator[Json]:
        """The state of something, again and again, through a restart of the server."""
        answered = time.monotonic()
        for _ in polls(wait):
            try:
                state = self._get(path)
            except ApiError as error:
                if not is_passing(error, answered):
                    raise
            else:
                answered = time.monotonic()
                yield state
        raise PendingError("The server is still working on this.")

    def _frame(self, path: str, query: Json, wait: float | None = None) -> pd.DataFrame:
        return pd.read_parquet(io.BytesIO(self._when_ready(path, query, wait).content))

    def _download(self, path: str, query: Json, target: str | Path, wait: float | None) -> Path:
        with (
            streamed(self._when_ready(path, query, wait, stream=True)) as response,
            atomic_path(Path(target)) as temporary,
            temporary.open("wb") as file,
        ):
            file.writelines(response.iter_bytes())
        return Path(target)


@contextmanager
def streamed(response: httpx.Response) -> Iterator[httpx.Response]:
    try:
        yield response
    except httpx.TransportError as error:
        raise ApiError(503, f"The connection to the server was cut: {error}") from error
    finally:
        response.close()


def failure(status: int, message: str) -> ApiError:
    return (RefusedError if status == 422 else ApiError)(status, message)


def is_passing(error: ApiError, last_answer: float) -> bool:
    """Whether the server may just be restarting."""
    return error.status in _OUTAGE_STATUSES and time.monotonic() - last_answer < _OUTAGE_SECONDS


def polls(wait: float | None) -> Iterator[None]:
    """Yield at once, then at growing intervals for `wait` seconds (None: for ever)."""
    start = time.monotonic()
    yield
    while (elapsed := time.monotonic() - start) < (float("inf") if wait is None else wait):
        time.sleep(min(0.03 + elapsed / 20, 1.0))
        yield


def given(**values: Any) -> Json:
    return {name: value for name, value in values.items() if value is not None}
