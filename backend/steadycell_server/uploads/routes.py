"""The tus protocol 1.0.0 (tus.io), with its creation and termination extensions."""

import base64
import os
from math import inf
from pathlib import Path
from typing import Annotated

import anyio
from fastapi import Depends, Header, Request, Response
from fastapi.concurrency import run_in_threadpool
from filelock import FileLock, Timeout
from pydantic import BaseModel

from steadycell_server.accounts.quotas import free_bytes, quota_of, require_disk, require_room
from steadycell_server.errors import ConflictError, RefusalError, TooLargeError
from steadycell_server.uploads import service
from steadycell_server.uploads.models import Upload
from steadycell_server.web.routing import OpenRoute, Route, SignedIn, TheSite, router_for

_VERSION = "1.0.0"
_CHUNK_TYPE = "application/offset+octet-stream"
# A connection that was cut without a word must let go of its upload.
_SILENCE_SECONDS = 30
_FORM_OVERHEAD_BYTES = 2**20


class FormRoute(Route):
    """For multipart forms, which are spooled to disk before the route's own code runs."""

    def admit(self, request: Request) -> None:
        super().admit(request)
        site, user = request.app.state.site, request.state.visitor.signed_in()
        if not request.headers.get("Content-Type", "").lower().startswith("multipart/"):
            return
        size = int(request.headers.get("Content-Length", 0))
        service.require_size(site, size - _FORM_OVERHEAD_BYTES)
        with site.db.read() as db:
            require_room(db, site, user, size)
        # The spooled copy and the stored one exist side by side for a moment.
        require_disk(site, 2 * size)
        # A form that does not state its length is cut off where it could no longer be kept.
        most = min(site.settings.max_upload, quota_of(site, user) or inf, free_bytes(site) // 2)
        request.state.max_body_bytes = int(most) + _FORM_OVERHEAD_BYTES


class _ChunkRoute(Route):
    def admit(self, request: Request) -> None:
        super().admit(request)
        request.state.max_body_bytes = request.app.state.site.settings.max_upload


def _refusal(status: int, message: str, **headers: str) -> RefusalError:
    error = RefusalError(message, headers)
    error.status = status
    return error


async def _version(tus_resumable: Annotated[str, Header()] = _VERSION) -> None:
    if tus_resumable != _VERSION:
        raise _refusal(412, f"This server speaks tus {_VERSION}.", **{"Tus-Version": _VERSION})


def _own_upload(site: TheSite, user: SignedIn, upload_id: str) -> Upload:
    with site.db.read() as db:
        return service.find(db, site, user, upload_id)


OwnUpload = Annotated[Upload, Depends(_own_upload)]
open_router = router_for("uploads", OpenRoute)
router = router_for("uploads", _ChunkRoute)
router.dependencies.append(Depends(_version))


class UploadOut(BaseModel):
    id: str


@open_router.options("/uploads", status_code=204)
def describe_uploads(site: TheSite, response: Response) -> None:
    response.headers["Tus-Version"] = _VERSION
    response.headers["Tus-Extension"] = "creation,termination"
    response.headers["Tus-Max-Size"] = str(int(site.settings.max_upload))


@router.post("/uploads", status_code=201)
def create_upload(
    site: TheSite,
    user: SignedIn,
    response: Response,
    upload_length: Annotated[int, Header(ge=0)],
    upload_metadata: Annotated[str, Header(description="filename, then its base64")] = "",
) -> UploadOut:
    """Announce a file. Once it is all there, give its id to POST /datasets as `upload`."""
    upload = service.begin(site, user, _file_name(upload_metadata), upload_length)
    response.headers["Location"] = f"{site.settings.root_path}/api/v1/uploads/{upload.id}"
    return UploadOut(id=upload.id)


@router.head("/uploads/{upload_id}", response_class=Response)
def get_upload_offset(site: TheSite, upload: OwnUpload) -> Response:
    """How much has arrived, in `Upload-Offset`."""
    name = base64.b64encode(upload.name.encode()).decode()
    headers = {
        "Upload-Offset": str(service.received(site, upload)),
        "Upload-Length": str(upload.length),
        "Upload-Metadata": f"filename {name}".strip(),
    }
    return Response(headers=headers)


@router.patch(
    "/uploads/{upload_id}",
    status_code=204,
    openapi_extra={
        "requestBody": {
            "content": {_CHUNK_TYPE: {"schema": {"type": "string", "format": "binary"}}}
        }
    },
)
async def append_to_upload(
    site: TheSite,
    upload: OwnUpload,
    request: Request,
    response: Response,
    upload_offset: Annotated[int, Header(ge=0)],
) -> None:
    """Send the next bytes. Whatever arrives before a cut is kept."""
    if request.headers.get("Content-Type") != _CHUNK_TYPE:
        raise _refusal(415, f"Send the bytes as {_CHUNK_TYPE}.")
    try:
        with FileLock(service.lock_path(site, upload.id), blocking=False):
            if upload_offset != (offset := service.received(site, upload)):
                raise ConflictError(f"The upload continues at byte {offset}, not {upload_offset}.")
            size = int(request.headers.get("Content-Length", 0))
            _require_within(upload, offset + size)
            require_disk(site, size)
            offset = await _append(request, upload, site.storage.upload(upload.id), offset)
    except Timeout:
        raise _refusal(423, "Another request is writing to this upload.") from None
    response.headers["Upload-Offset"] = str(offset)


@router.delete("/uploads/{upload_id}", status_code=204)
def cancel_upload(site: TheSite, upload: OwnUpload) -> None:
    service.discard(site, [upload.id])


async def _append(request: Request, upload: Upload, path: Path, offset: int) -> int:
    pieces = request.stream()
    with path.open("r+b") as file:
        file.seek(offset)
        while True:
            with anyio.move_on_after(_SILENCE_SECONDS) as silence:
                piece = await anext(pieces, None)
            if silence.cancelled_caught:
                raise _refusal(408, "Nothing more arrived. Ask for the offset and carry on.")
            if piece is None:
                break
            _require_within(upload, offset := offset + len(piece))
            await run_in_threadpool(file.write, piece)
            file.flush()
        if offset == upload.length:
            await run_in_threadpool(os.fsync, file.fileno())
    return offset


def _require_within(upload: Upload, end: int) -> None:
    if end > upload.length:
        raise TooLargeError(f"This is more than the {upload.length} bytes that were announced.")


def _file_name(metadata: str) -> str:
    values = dict(pair.strip().partition(" ")[::2] for pair in metadata.split(","))
    try:
        encoded = values.get("filename", values.get("name", ""))
        return base64.b64decode(encoded, validate=True).decode(errors="replace")
    except ValueError:
        raise RefusalError("In Upload-Metadata, the file name must be in base64.") from None
