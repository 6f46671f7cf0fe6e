"""A shared server under a sub-path: invitations, signing in, sharing, and what stays private."""

import re

from playwright.sync_api import expect

from tests.serving import PASSWORD


def sign_in(visitor, name, password=PASSWORD):
    visitor.field("User name").fill(name)
    visitor.field("Password").fill(password)
    visitor.page.keyboard.press("Enter")


def shown_link(visitor, label):
    expect(visitor.field(label)).to_have_value(re.compile("^http"))
    return visitor.field(label).input_value()


def test_an_administrator_invites_a_user(arrive, facility):
    admin, newcomer = arrive(facility.url), arrive(facility.url)
    admin.open("/admin")
    sign_in(admin, "admin", "not the password")
    expect(admin.page.get_by_role("alert").filter(has_text="password")).to_be_visible()
    assert admin.faults() == []
    sign_in(admin, "admin")
    admin.click("Invite a user")
    admin.field("User name").fill("grace")
    admin.click("Invite")
    invitation = shown_link(admin, "Link")
    admin.page.keyboard.press("Escape")
    admin.sees("Invited")
    assert admin.faults() == []

    newcomer.open(invitation)
    newcomer.field("New password").fill(PASSWORD)
    newcomer.field("The same again").fill(PASSWORD)
    newcomer.click("Save and sign in")
    newcomer.sees("Your results will be kept here")
    newcomer.click("Account", role="link")
    newcomer.click("New token")
    newcomer.field("What is it for?").fill("My laptop")
    newcomer.click("Make the token")
    newcomer.sees("shown only this once")
    newcomer.page.keyboard.press("Escape")
    newcomer.sees("My laptop")
    assert newcomer.faults() == []
    newcomer.click("Sign out")
    newcomer.sees("No account, or forgot your password?")


def test_a_link_shows_a_result_until_it_is_revoked(arrive, facility):
    owner, guest = arrive(facility.url), arrive(facility.url)
    owner.open(f"/jobs/{facility.job}")
    sign_in(owner, facility.owner.name)
    owner.click("Share")
    owner.click("Make a read-only link")
    link = shown_link(owner, "Read-only link")

    guest.open(link)
    guest.sees("read-only")
    guest.plot("volcano")
    expect(guest.page.get_by_role("button", name=re.compile("^(More|Share)$"))).to_have_count(0)
    owner.click("Revoke")
    owner.sees("Only you can see it now")
    guest.page.reload()
    guest.sees("No account, or forgot your password?")


def test_a_local_server_lets_in_only_its_link(arrive, server):
    stranger = arrive(server.url)
    stranger.open("/")
    stranger.sees("Open your link")
    stranger.open(server.link)
    stranger.sees("Try the example")
    assert server.token not in stranger.page.url
