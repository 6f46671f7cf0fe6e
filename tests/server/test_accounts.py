import time
from urllib.parse import parse_qs, urlsplit

import pytest

from steadycell.client import ApiError, RefusedError
from steadycell_server.accounts import passwords, users
from steadycell_server.accounts.models import Credential, SignInAttempt
from tests.server.bench import Bench
from tests.serving import PASSWORD


def code_of(invitation):
    return parse_qs(urlsplit(invitation["url"]).query)["code"][0]


def browser_of(bench, set_cookie):
    return bench.client().for_browser(set_cookie.split(";")[0])


def assert_signed_out(client):
    with pytest.raises(ApiError) as refusal:
        client.me()
    assert refusal.value.status == 401


@pytest.fixture
def admin(bench):
    return bench.user("admin", admin=True)


@pytest.fixture
def ada(bench, admin):
    """In a browser."""
    code = code_of(admin.client.invite("Ada"))
    return browser_of(bench, bench.client().set_password(code, PASSWORD))


def test_an_invitation_works_once_and_not_for_ever(bench, admin):
    stranger, code = bench.client(), code_of(admin.client.invite("Ada"))
    with pytest.raises(ApiError, match="already is a user"):
        admin.client.invite("ADA ")
    assert stranger.password_link_user(code) == "Ada"
    assert_signed_out(bench.client(code))
    with pytest.raises(RefusedError, match="at least 10"):
        stranger.set_password(code, "short")
    cookie = stranger.set_password(code, PASSWORD)
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie
    assert browser_of(bench, cookie).me()["name"] == "Ada"
    assert_signed_out(stranger)

    late = code_of(admin.client.invite("Grace"))
    with bench.site.db.write() as db:
        db.query(Credential).filter_by(kind="password").update({"expires_at": time.time() - 1})
    for dead in (code, late):
        with pytest.raises(RefusedError, match="used or has expired"):
            stranger.set_password(dead, PASSWORD)


def test_a_new_password_ends_the_other_sessions(bench, admin, ada):
    stranger = bench.client()
    laptop = browser_of(bench, stranger.sign_in("ada", PASSWORD))
    with pytest.raises(RefusedError, match="current password is wrong"):
        ada.change_password("something else", "a second password")
    ada.change_password(PASSWORD, "a second password")
    assert_signed_out(laptop)

    code = code_of(admin.client.reset_password(ada.me()["id"]))
    again = browser_of(bench, stranger.set_password(code, "a third password"))
    assert_signed_out(ada)
    assert "Max-Age=0" in again.sign_out()
    assert_signed_out(again)


def test_guesses_are_limited_whether_or_not_the_name_exists(bench, ada, monkeypatch):
    monkeypatch.setattr(passwords, "MAX_ATTEMPTS", 2)
    stranger = bench.http()

    def attempt(name, password):
        return stranger.post("/session", json={"name": name, "password": password})

    for name in ("ada", "nobody"):
        assert {attempt(name, "wrong").json()["message"] for _ in range(2)} == {
            "The user name or the password is wrong."
        }
        refused = attempt(name.upper(), PASSWORD)
        assert (refused.status_code, int(refused.headers["Retry-After"]) > 800) == (429, True)
    with bench.site.db.write() as db:
        db.query(SignInAttempt).update({"created_at": time.time() - passwords.ATTEMPT_SECONDS})
    assert attempt("ada", PASSWORD).status_code == 200


def test_tokens_can_be_revoked_and_no_secret_is_stored(bench, ada):
    made = ada.create_token("pipeline")
    script = bench.client(made["token"])
    assert script.tokens() == [{key: made[key] for key in ("id", "name", "created_at")}]
    stored = b"".join(path.read_bytes() for path in bench.storage.sqlite.parent.iterdir())
    assert b"pipeline" in stored
    session = ada._credentials["Cookie"].partition("=")[2]
    assert not any(secret.encode() in stored for secret in (made["token"], PASSWORD, session))
    ada.revoke_token(made["id"])
    assert_signed_out(script)


def test_a_disabled_user_is_locked_out_and_can_then_be_deleted(bench, admin, lab):
    done, waiting = lab.run(), lab.ask()
    lab.client.share("jobs", done, "admin")
    assert admin.client.overview()["queue"] == [
        {"owner": "ada", "kind": "prepare", "waiting": 1, "running": 0}
    ]
    with pytest.raises(ApiError, match="Disable the account first"):
        admin.client.delete_user(lab.id)
    with pytest.raises(RefusedError, match="lock yourself out"):
        admin.client.change_user(admin.id, admin=False)

    admin.client.change_user(lab.id, disabled=True)
    assert_signed_out(lab.client)
    assert not bench.work(job_id=waiting)
    admin.client.delete_user(lab.id)
    assert (admin.client.jobs(), bench.stored_files()) == ([], [])
    assert [user["name"] for user in admin.client.overview()["users"]] == ["admin"]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-origin"}, 200),
        ({}, 200),
    ],
)
def test_another_sites_page_cannot_act_for_the_user(bench, headers, status):
    ada = bench.user("ada")
    for address in ("/example", f"{bench.url}/_dash-update-component"):
        assert ada.http.post(address, headers=headers).status_code == status
    assert len(ada.client.datasets()) == (2 if status == 200 else 0)


def test_local_mode_lets_in_only_the_printed_link(tmp_path):
    with Bench(tmp_path, accounts=False) as bench:
        with bench.site.db.write() as db:
            users.set_start_token(db, "first")
        browser = bench.http()
        browser.get(f"{bench.url}/?token=wrong")
        assert browser.get("/datasets").status_code == 401
        arrived = browser.get(f"{bench.url}//elsewhere/?token=first&tab=2")
        assert arrived.headers["Location"] == "/elsewhere/?tab=2"
        assert "first" not in arrived.headers["Set-Cookie"]
        assert browser.get("/me").json()["quota_bytes"] is None

        assert browser.get("/me", headers={"Host": "rebound.test"}).status_code == 403
        embedded = {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "script"}
        assert browser.get("/me", headers=embedded).status_code == 403
        assert browser.post("/admin/users", json={"name": "ada"}).status_code == 409
        assert all(path.stat().st_mode & 0o077 == 0 for path in tmp_path.iterdir())

        with bench.site.db.write() as db:
            users.set_start_token(db, "second")
        assert browser.get("/me").status_code == 401
        assert_signed_out(bench.client("first"))


def test_a_sub_path_works_whether_or_not_the_proxy_strips_it(tmp_path):
    with Bench(tmp_path, public_url="https://core.test/cells/") as bench:
        admin = bench.user("admin", admin=True)
        invitation = admin.client.invite("ada")
        assert invitation["url"].startswith("https://core.test/cells/password?code=")
        cookie = bench.client().set_password(code_of(invitation), PASSWORD)
        assert "Path=/cells" in cookie and "Secure" in cookie
        for root in (bench.url, f"{bench.url}/cells"):
            made = admin.http.post(f"{root}/api/v1/uploads", headers={"Upload-Length": "1"})
            assert made.headers["Location"].startswith("/cells/api/v1/uploads/")
            assert admin.http.get(f"{root}/jobs/1").text == "the dashboard"
            assert "/cells/api/v1/openapi.json" in admin.http.get(f"{root}/api/v1/docs").text
