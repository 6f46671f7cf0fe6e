"""The one rule of access: the owner may do anything, and a share lets someone read.

Administrators get no access to other people's data.
"""

from typing import Literal, TypeVar

from sqlalchemy import ColumnElement, Select, false, select
from sqlalchemy.orm import InstrumentedAttribute, Session

from steadycell_server.accounts.visitors import Visitor
from steadycell_server.datasets.models import Dataset
from steadycell_server.errors import ForbiddenError, NotFoundError
from steadycell_server.jobs.models import Job
from steadycell_server.sharing.models import Share

Item = TypeVar("Item", Dataset, Job)
Access = Literal["owner", "read"]
_TITLES = {Dataset: "data set", Job: "job"}


def shared_id(model: type[Item]) -> InstrumentedAttribute[str | None]:
    return Share.dataset_id if model is Dataset else Share.job_id


def may_read(model: type[Item], visitor: Visitor) -> ColumnElement[bool]:
    user = visitor.user
    holds = Share.id.in_(visitor.links) if visitor.links else false()
    if user is None:
        return model.id.in_(select(shared_id(model)).where(holds))
    shared = select(shared_id(model)).where(holds | (Share.user_id == user.id))
    return (model.owner_id == user.id) | model.id.in_(shared)


def newest_first(model: type[Item], visitor: Visitor, search: str | None) -> Select[Item]:
    items = select(model).where(may_read(model, visitor)).order_by(model.created_at.desc())
    for word in (search or "").split():
        items = items.where(model.name.icontains(word, autoescape=True))
    return items


def readable(db: Session, model: type[Item], item_id: str, visitor: Visitor) -> Item:
    item = db.scalar(select(model).where(model.id == item_id, may_read(model, visitor)))
    if item is None:
        raise NotFoundError(f"There is no such {_TITLES[model]}, or it is not shared with you.")
    return item


def owned(db: Session, model: type[Item], item_id: str, visitor: Visitor) -> Item:
    item = readable(db, model, item_id, visitor)
    if access_to(item, visitor) != "owner":
        raise ForbiddenError(f"This {_TITLES[model]} is shared with you for reading only.")
    return item


def access_to(item: Dataset | Job, visitor: Visitor) -> Access:
    return "owner" if visitor.user and visitor.user.id == item.owner_id else "read"
