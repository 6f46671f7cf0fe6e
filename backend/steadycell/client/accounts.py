"""Accounts, tokens, sharing and administration.

A user is `{id, name, admin, disabled, has_password, used_bytes, quota_bytes}`; a quota of None
is no limit.
"""

from typing import Any, Literal

from steadycell.client.connection import Connection, Json

Shareable = Literal["datasets", "jobs"]


class AccountCalls(Connection):
    def health(self) -> Json:
        """`{status, version, local}`, with no token. `local` servers have no sign-in page."""
        return self._get("/health")

    def me(self) -> Json:
        """The caller, as a user; refused (401) for a stranger or the holder of a link."""
        return self._get("/me")

    def sign_in(self, name: str, password: str) -> str:
        """Start a browser's session. Returns the Set-Cookie header to hand to that browser."""
        body = {"name": name, "password": password}
        return self._send("POST", "/session", json=body).headers["Set-Cookie"]

    def sign_out(self) -> str:
        """End the session. Returns the Set-Cookie header that clears it."""
        return self._send("DELETE", "/session").headers["Set-Cookie"]

    def password_link_user(self, code: str) -> str:
        """The name of the user whom an invitation or reset code is for."""
        return self._call("POST", "/password-check", code=code)["name"]

    def set_password(self, code: str, password: str) -> str:
        """Use the code of an invitation or a reset, and sign in. Returns the Set-Cookie header."""
        body = {"code": code, "password": password}
        return self._send("POST", "/password", json=body).headers["Set-Cookie"]

    def change_password(self, current: str, password: str) -> None:
        """The user's other sessions end."""
        self._call("PUT", "/me/password", current=current, password=password)

    def tokens(self) -> list[Json]:
        """The caller's API tokens: `{id, name, created_at}`."""
        return self._get("/tokens")

    def create_token(self, name: str) -> Json:
        """`{id, name, created_at, token}`. The token is shown only this once."""
        return self._call("POST", "/tokens", name=name)

    def revoke_token(self, token_id: str) -> None:
        self._call("DELETE", f"/tokens/{token_id}")

    def shares(self, what: Shareable, item: str) -> list[Json]:
        """`{id, user, created_at}` for each share; `user` is None for a link."""
        return self._get(f"/{what}/{item}/shares")

    def share(self, what: Shareable, item: str, user: str | None = None) -> Json:
        """Let a named user read it or, with no `user`, whoever has the link.

        Returns the share with `url`, which is shown only this once, and is None for a user.
        """
        return self._call("POST", f"/{what}/{item}/shares", user=user)

    def revoke_share(self, what: Shareable, item: str, share_id: str) -> None:
        self._call("DELETE", f"/{what}/{item}/shares/{share_id}")

    def overview(self) -> Json:
        """For administrators: `{users: [user], disk: {total_bytes, free_bytes, used_bytes},
        queue: [{owner, kind, waiting, running}], workers: [{name, seen_at, doing}]}`."""
        return self._get("/admin/overview")

    def invite(self, name: str, *, admin: bool = False) -> Json:
        """Make an account. Returns `{user, url}`: the link at which they choose a password."""
        return self._call("POST", "/admin/users", name=name, admin=admin)

    def reset_password(self, user_id: str) -> Json:
        """`{user, url}`: a link at which the user chooses a new password."""
        return self._call("POST", f"/admin/users/{user_id}/password-link")

    def change_user(self, user_id: str, **changes: Any) -> Json:
        """Set `admin`, `disabled` or `quota_bytes` (None: the server's default)."""
        return self._call("PATCH", f"/admin/users/{user_id}", **changes)

    def delete_user(self, user_id: str) -> None:
        """Delete a disabled account with all its data sets and results."""
        self._call("DELETE", f"/admin/users/{user_id}")
