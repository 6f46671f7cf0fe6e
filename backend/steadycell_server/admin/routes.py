"""For administrators, who see how much each user stores and runs, but not what."""

import shutil
from datetime import datetime

from pydantic import BaseModel, Field
from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from steadycell.errors import InputError
from steadycell_server.accounts import credentials, users
from steadycell_server.accounts.models import User
from steadycell_server.accounts.schemas import Named, UserOut
from steadycell_server.datasets import service as datasets
from steadycell_server.datasets.models import Dataset
from steadycell_server.errors import ConflictError, NotFoundError
from steadycell_server.jobs import state
from steadycell_server.jobs.models import ACTIVE, Job
from steadycell_server.site import Site
from steadycell_server.uploads import service as uploads
from steadycell_server.uploads.models import Upload
from steadycell_server.web.routing import Admin, Body, TheSite, router_for
from steadycell_server.work.models import UNFINISHED, Work, Worker
from steadycell_server.work.queue import is_alive

router = router_for("server")


class Disk(BaseModel):
    total_bytes: int
    free_bytes: int
    used_bytes: int = Field(description="By all users together, without cached fits.")


class QueueRow(BaseModel):
    owner: str
    kind: str
    waiting: int
    running: int


class WorkerOut(BaseModel):
    name: str
    seen_at: datetime
    doing: str | None


class Overview(BaseModel):
    users: list[UserOut]
    disk: Disk
    queue: list[QueueRow]
    workers: list[WorkerOut]


class NewUser(Named):
    admin: bool = False


class UserChange(Body):
    admin: bool | None = None
    disabled: bool | None = None
    quota_bytes: int | None = Field(None, ge=0, le=10**18, description="Null: the default.")


class PasswordLink(BaseModel):
    user: UserOut
    url: str = Field(description="Where the user chooses a password. It works once, for a week.")


@router.get("/admin/overview")
def get_overview(site: TheSite, _: Admin) -> Overview:
    counts = (func.count().filter(Work.status == status).label(status) for status in UNFINISHED)
    queue = (
        select(User.name.label("owner"), Work.kind, *counts)
        .join(Work)
        .where(Work.status.in_(UNFINISHED))
        .group_by(User.name, Work.kind)
        .order_by(User.name, Work.kind)
    )
    workers = (
        select(Worker.id.label("name"), Worker.seen_at, Work.kind.label("doing"))
        .outerjoin(Work, (Work.worker == Worker.id) & (Work.status == "running"))
        .where(is_alive(site.settings))
        .order_by(Worker.id)
    )
    disk = shutil.disk_usage(site.storage.root)
    with site.db.read() as db:
        accounts = db.scalars(select(User).order_by(User.name_key)).all()
        everyone = [UserOut.of(db, site, user) for user in accounts]
        used = sum(user.used_bytes for user in everyone)
        return Overview(
            users=everyone,
            disk=Disk(total_bytes=disk.total, free_bytes=disk.free, used_bytes=used),
            queue=[QueueRow(**row) for row in db.execute(queue).mappings()],
            workers=[WorkerOut(**row) for row in db.execute(workers).mappings()],
        )


@router.post("/admin/users", status_code=201)
def invite_user(site: TheSite, _: Admin, body: NewUser) -> PasswordLink:
    with site.db.write() as db:
        return _password_link(db, site, users.create(db, body.name, admin=body.admin))


@router.post("/admin/users/{user_id}/password-link")
def reset_password(site: TheSite, _: Admin, user_id: str) -> PasswordLink:
    """The old password works until the link is used."""
    with site.db.write() as db:
        return _password_link(db, site, _user(db, user_id))


@router.patch("/admin/users/{user_id}")
def change_user(site: TheSite, admin: Admin, user_id: str, body: UserChange) -> UserOut:
    """Disabling a user signs them out, suspends their tokens and cancels their jobs."""
    if user_id == admin.id and (body.disabled or body.admin is False):
        raise InputError("You cannot lock yourself out. Ask another administrator to do this.")
    with site.db.write() as db:
        user = _user(db, user_id)
        for name, value in body.model_dump(exclude_unset=True).items():
            if value is not None or name == "quota_bytes":
                setattr(user, name, value)
        if user.disabled:
            credentials.revoke_all(db, user.id, "session", "password")
            active = select(Job).where(Job.owner_id == user.id, Job.status.in_(ACTIVE))
            for job in db.scalars(active).all():
                state.stop(db, job, "cancelled")
        return UserOut.of(db, site, user)


@router.delete("/admin/users/{user_id}", status_code=204)
def delete_user(site: TheSite, _: Admin, user_id: str) -> None:
    """Delete a disabled account with its data sets and all results made from them."""
    with site.db.write() as db:
        if not _user(db, user_id).disabled:
            raise ConflictError("Disable the account first. Deleting it cannot be undone.")
        for job in db.scalars(select(Job).filter_by(owner_id=user_id)).all():
            state.remove(db, site, job)
        for dataset in db.scalars(select(Dataset).filter_by(owner_id=user_id)).all():
            datasets.remove(db, site, dataset)
        unfinished = db.scalars(select(Upload.id).filter_by(owner_id=user_id)).all()
        db.execute(delete(User).filter_by(id=user_id))
    uploads.discard(site, unfinished)


def _user(db: Session, user_id: str) -> User:
    if user := db.get(User, user_id):
        return user
    raise NotFoundError("There is no such user.")


def _password_link(db: Session, site: Site, user: User) -> PasswordLink:
    if not site.settings.accounts:
        raise ConflictError("This server has one user. Start it with accounts to have more.")
    url = users.new_password_link(db, site.settings, user)
    return PasswordLink(user=UserOut.of(db, site, user), url=url)
