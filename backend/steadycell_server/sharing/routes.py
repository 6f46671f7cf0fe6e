from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy import select

from steadycell.errors import InputError
from steadycell_server.accounts import users
from steadycell_server.accounts.credentials import digest_of, new_secret
from steadycell_server.datasets.models import Dataset
from steadycell_server.errors import NotFoundError, TooManyError
from steadycell_server.jobs.models import Job
from steadycell_server.sharing.access import owned, shared_id
from steadycell_server.sharing.models import Share
from steadycell_server.web.routing import AnyVisitor, Body, Name, TheSite, router_for

_MAX_SHARES = 500
router = router_for("sharing")


class NewShare(Body):
    user: Name | None = Field(None, description="Without a user, the share is a link.")


class ShareOut(BaseModel):
    id: str
    user: str | None
    created_at: datetime
    url: str | None = Field(None, description="A new link, shown only this once.")

    @classmethod
    def of(cls, share: Share, url: str | None = None) -> "ShareOut":
        user, made = share.user.name if share.user else None, share.created_at
        return cls(id=share.id, user=user, created_at=datetime.fromtimestamp(made, UTC), url=url)


def _add_routes(model: Any, noun: str) -> None:
    path, column = f"/{noun}s/{{item_id}}/shares", shared_id(model)

    @router.get(path, name=f"list_{noun}_shares")
    def list_shares(site: TheSite, visitor: AnyVisitor, item_id: str) -> list[ShareOut]:
        with site.db.read() as db:
            owned(db, model, item_id, visitor)
            shares = db.scalars(select(Share).where(column == item_id).order_by(Share.created_at))
            return [ShareOut.of(share) for share in shares]

    @router.post(path, name=f"share_{noun}", status_code=201)
    def share(
        site: TheSite, visitor: AnyVisitor, item_id: str, body: NewShare | None = None
    ) -> ShareOut:
        """Let a named user read it or, with no `user`, whoever has the link."""
        with site.db.write() as db:
            item = owned(db, model, item_id, visitor)
            shares = db.scalars(select(Share).where(column == item_id)).all()
            if len(shares) >= _MAX_SHARES:
                raise TooManyError(f"This has {_MAX_SHARES} shares. Revoke one first.")
            new, url = Share(**{column.key: item_id}), None
            if body is None or body.user is None:
                secret = new_secret()
                new.digest = digest_of(secret)
                url = f"{site.settings.url}/{noun}s/{item_id}?link={secret}"
            else:
                new.user = users.named(db, body.user)
                if new.user.id == item.owner_id:
                    raise InputError("That is you. Name another user.")
                new = next((old for old in shares if old.user_id == new.user.id), new)
            db.add(new)
            db.flush()
            return ShareOut.of(new, url)

    @router.delete(f"{path}/{{share_id}}", name=f"revoke_{noun}_share", status_code=204)
    def revoke(site: TheSite, visitor: AnyVisitor, item_id: str, share_id: str) -> None:
        with site.db.write() as db:
            owned(db, model, item_id, visitor)
            if not db.query(Share).filter(column == item_id, Share.id == share_id).delete():
                raise NotFoundError("There is no such share.")


_add_routes(Dataset, "dataset")
_add_routes(Job, "job")
