"""The account forms, as the browser tests fill them in."""

from playwright.sync_api import expect

PASSWORD = "a long pass phrase"


def enter(page, button, username="curator"):
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(PASSWORD)
    if (world := page.get_by_label("Install the world")).count():
        world.uncheck()  # it is a large download
    page.get_by_role("button", name=button, exact=True).click()


def sign_up(page, username="curator"):
    enter(page, "Create account", username)
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()


def serve_with_curator(program, browser):
    """Gives the site's address."""
    server = program.serve()
    page = browser.new_page()
    page.goto(server.setup_url)
    sign_up(page)
    page.close()
    return server.url.rstrip("/")
