"""The shapes of answers: errors, "not yet", tables and downloads."""

import errno
import json
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from pydantic import BaseModel, Field
from sqlalchemy.exc import IntegrityError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from steadycell.errors import InputError
from steadycell_server.errors import DISK_FULL, RefusalError

PARQUET = "application/vnd.apache.parquet"
_MEDIA_TYPES = {".csv": "text/csv; charset=utf-8", ".parquet": PARQUET}
_log = logging.getLogger(__name__)


class Error(BaseModel):
    code: int = Field(description="The HTTP status.")
    message: str = Field(description="The cause and the way out, in words for the user.")


def error_response(code: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    body = json.dumps({"code": code, "message": message})
    return Response(body, code, headers, media_type="application/json")


def pending() -> Response:
    body = {"status": "working", "message": "A worker is on it. Ask again in a moment."}
    return JSONResponse(body, 202, {"Retry-After": "1"})


def parquet(table: pd.DataFrame) -> Response:
    return Response(table.to_parquet(index=False), media_type=PARQUET)


def download(path: Path, name: str) -> FileResponse:
    """Always an attachment, so that a browser never runs a report with our cookies."""
    media_type = _MEDIA_TYPES.get(Path(name).suffix, "application/octet-stream")
    return FileResponse(path, filename=name, media_type=media_type, stat_result=path.stat())


def gives(media_type: str, *, after_waiting: bool = False) -> dict[str, Any]:
    """For a route's decorator: it answers with a file of this type, perhaps first with 202."""
    responses: dict[int, Any] = {200: {"content": {media_type: {}}}}
    return {"response_class": Response, "responses": responses | (NOT_YET if after_waiting else {})}


NOT_YET: dict[Any, Any] = {202: {"description": "Not there yet: ask again."}}


def handle_errors(app: FastAPI) -> None:
    known = (RefusalError, InputError, HTTPException, RequestValidationError, ClientDisconnect)
    for kind in (*known, OSError, IntegrityError, OperationalError, PoolTimeoutError, Exception):
        app.add_exception_handler(kind, _answer)


async def _answer(request: Request, error: Exception) -> Response:
    # FastAPI wraps whatever is raised while it reads a body.
    if isinstance(error, HTTPException) and isinstance(error.__cause__, RefusalError | OSError):
        error = error.__cause__
    match error:
        case RefusalError():
            return error_response(error.status, str(error), error.headers)
        case InputError():
            return error_response(422, str(error))
        case RequestValidationError():
            return error_response(422, " ".join(map(_sentence, error.errors()[:5])))
        case HTTPException(status_code=404):
            return error_response(404, "There is no such route. /api/v1/docs lists them.")
        case HTTPException():
            return error_response(error.status_code, error.detail, error.headers)
        case ClientDisconnect():
            return error_response(400, "The request was cut short.")
        case OSError(errno=errno.ENOSPC | errno.EDQUOT):
            return error_response(507, DISK_FULL)
        case FileNotFoundError() | IntegrityError():
            _log.warning("A request met a deletion", exc_info=error)
            return error_response(409, "What this needs has just been deleted or replaced.")
        case OperationalError() if "disk is full" in str(error.orig):
            return error_response(507, DISK_FULL)
        case OperationalError() | PoolTimeoutError():
            return error_response(503, "The server's database is not answering. Try again soon.")
        case OSError():
            _log.error("A request failed", exc_info=error)
    return error_response(
        500, "Something went wrong in steadycell itself; its log has the details."
    )


def _sentence(fault: Mapping[str, Any]) -> str:
    place = ".".join(str(part)[:100] for part in fault["loc"][1:])
    if not place:
        return "Send a JSON object as the body, with 'Content-Type: application/json'."
    return f"{place}: {fault['msg'].removeprefix('Value error, ').rstrip('.')}."
