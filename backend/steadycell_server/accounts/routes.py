from fastapi import Response
from sqlalchemy import delete, func, select

from steadycell.errors import InputError
from steadycell_server.accounts import credentials, passwords, visitors
from steadycell_server.accounts.models import Credential, User
from steadycell_server.accounts.schemas import (
    FirstPassword,
    Named,
    NewTokenOut,
    NextPassword,
    PasswordCode,
    SignIn,
    TokenOut,
    UserOut,
)
from steadycell_server.errors import NotFoundError, NotSignedInError, TooManyError
from steadycell_server.web.routing import AnyVisitor, OpenRoute, SignedIn, TheSite, router_for

_MAX_TOKENS = 100
open_router = router_for("accounts", OpenRoute)
router = router_for("accounts")


@open_router.post("/session")
def sign_in(site: TheSite, body: SignIn, response: Response) -> UserOut:
    """Start a browser's session, in a cookie."""
    user = passwords.verified_user(site, body.name, body.password)
    with site.db.write() as db:
        # The password may have been changed while this one was being checked.
        if user is None or db.get_one(User, user.id).password_hash != user.password_hash:
            raise NotSignedInError("The user name or the password is wrong.")
        visitors.start_session(db, site.settings, user.id, response)
        return UserOut.of(db, site, user)


@router.delete("/session", status_code=204)
def sign_out(site: TheSite, visitor: AnyVisitor, response: Response) -> None:
    with site.db.write() as db:
        db.execute(delete(Credential).filter_by(id=visitor.credential_id, kind="session"))
    visitors.clear_session(site.settings, response)


@open_router.post("/password-check")
def check_password_link(site: TheSite, body: PasswordCode) -> Named:
    """The user whom the code of an invitation or a reset is for."""
    with site.db.read() as db:
        return Named.model_construct(name=passwords.password_link(db, body.code).owner.name)


@open_router.post("/password")
def set_password(site: TheSite, body: FirstPassword, response: Response) -> UserOut:
    """Use the code of an invitation or a reset, and sign in."""
    check_password_link(site, body)
    password_hash = passwords.hash_new(body.password)
    with site.db.write() as db:
        user = passwords.password_link(db, body.code).owner
        passwords.replace(db, user.id, password_hash)
        visitors.start_session(db, site.settings, user.id, response)
        return UserOut.of(db, site, user)


@router.get("/me")
def get_me(site: TheSite, user: SignedIn) -> UserOut:
    with site.db.read() as db:
        return UserOut.of(db, site, user)


@router.put("/me/password", status_code=204)
def change_password(site: TheSite, user: SignedIn, visitor: AnyVisitor, body: NextPassword) -> None:
    """The user's other sessions end. API tokens stay."""
    if passwords.verified_user(site, user.name, body.current) is None:
        raise InputError("The current password is wrong.")
    password_hash = passwords.hash_new(body.password)
    with site.db.write() as db:
        passwords.replace(db, user.id, password_hash, keep_session=visitor.credential_id)


@router.get("/tokens")
def list_tokens(site: TheSite, user: SignedIn) -> list[TokenOut]:
    own = select(Credential).filter_by(owner_id=user.id, kind="token")
    with site.db.read() as db:
        return [*map(TokenOut.model_validate, db.scalars(own.order_by(Credential.created_at)))]


@router.post("/tokens", status_code=201)
def create_token(site: TheSite, user: SignedIn, body: Named) -> NewTokenOut:
    own = select(func.count()).where(Credential.owner_id == user.id, Credential.kind == "token")
    with site.db.write() as db:
        if db.execute(own).scalar_one() >= _MAX_TOKENS:
            raise TooManyError(f"You have {_MAX_TOKENS} tokens. Revoke one first.")
        credential, secret = credentials.issue(db, user.id, "token", body.name)
    return NewTokenOut(**dict(TokenOut.model_validate(credential)), token=secret)


@router.delete("/tokens/{token_id}", status_code=204)
def revoke_token(site: TheSite, user: SignedIn, token_id: str) -> None:
    with site.db.write() as db:
        if not db.query(Credential).filter_by(id=token_id, owner_id=user.id, kind="token").delete():
            raise NotFoundError("There is no such token.")
