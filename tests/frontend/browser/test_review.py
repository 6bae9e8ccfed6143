"""The curator's job from start to end. Each test undoes its own decisions, so all begin alike."""

import re

import pytest
from playwright.sync_api import expect

from tests.accounts import enter, serve_with_curator, sign_up


@pytest.fixture(scope="module")
def site(program, town, browser):
    added = program("add", "--public", town / "reference.csv")
    assert added.returncode == 0, added.stderr
    return serve_with_curator(program, browser)


@pytest.fixture
def desk(site, open_page):
    def desk(path, **options):
        page = open_page(f"{site}{path}", **options)
        enter(page, "Sign in")
        page.wait_for_url(f"{site}{path}")
        return page

    return desk


def press(page, name, phone=True):
    if phone:
        page.get_by_role("button", name=name, exact=True).click()
    else:
        page.keyboard.press(name[0].lower())


def done(page, words):
    expect(page.locator("#done")).to_contain_text(words)


def undo(page, words, phone=True):
    press(page, "Undo", phone)
    done(page, f"Undid: {words}")


@pytest.mark.parametrize("phone", [False, True], ids=["desktop", "phone"])
def test_the_queue_is_worked_through_and_taken_back(desk, sound, phone):
    page = desk("/review/", phone=phone)
    heading = page.get_by_role("heading", level=1)
    expect(heading).to_have_text(re.compile(r"This geotag looks 3\.0\skm out"))
    expect(page.locator(".map .pin.estimate, .map .pin.own")).to_have_count(2)
    sound(page)
    press(page, "Accept", phone)
    done(page, "Moved amber-town-hall-5.jpg")

    expect(heading).to_contain_text("A position for a photo")
    press(page, "Fix", phone)
    page.locator(".map").click(position={"x": 80, "y": 120})
    expect(page.get_by_label("Latitude")).not_to_be_empty()
    sound(page)
    page.get_by_label("Latitude").fill("10")
    page.keyboard.press("Enter")
    done(page, "to 10.00000")
    press(page, "Reject", phone)
    done(page, "Rejected the position")

    expect(heading).to_contain_text("New landmark")
    skipped = heading.inner_text()
    press(page, "Skip", phone)
    expect(heading).not_to_have_text(skipped)
    press(page, "Fix", phone)
    page.keyboard.type("Far <b>Arms</b>")  # its letters are also the keys
    sound(page)
    page.keyboard.press("Enter")
    done(page, "to “Far <b>Arms</b>”")

    for words in ("Renamed", "Rejected", "Moved", "Moved amber-town-hall-5.jpg"):
        undo(page, words, phone)
    expect(heading).to_contain_text("This geotag")
    page.get_by_role("link", name="History").click()
    expect(page.get_by_role("listitem").first).to_contain_text("curator ·")
    sound(page)


def test_many_photos_are_selected_and_changed_together(desk, sound):
    page = desk("/review/photos/", phone=True)
    expect(page.locator("#count")).to_have_text("36 photos")
    press(page, "Select a box")
    page.locator(".map").scroll_into_view_if_needed()
    box = page.locator(".map").bounding_box()
    page.mouse.move(box["x"] + box["width"] - 12, box["y"] + 12)
    page.mouse.down()
    page.mouse.move(box["x"] + 5, box["y"] + box["height"] - 5, steps=3)
    page.mouse.up()
    expect(page.locator("#selected")).to_have_text("34 photos selected")
    press(page, "Tag")
    page.get_by_label("Tags, with commas").fill("old town, walk")
    sound(page)
    press(page, "Add tags")
    done(page, "Tagged 34 photos: added old town, walk")

    page.get_by_role("combobox", name="Position").select_option("none")
    expect(page.locator("#count")).to_have_text("2 photos")
    page.get_by_role("checkbox", name="heron-library-5.jpg").check()
    press(page, "Move")
    page.locator(".map").click(position={"x": 80, "y": 120})
    press(page, "Move here")
    expect(page.locator("#count")).to_have_text("1 photo")
    press(page, "Select all")
    press(page, "Remove")
    done(page, "Removed amber-town-hall-2.jpg")
    for words in ("Removed", "Moved", "Tagged"):
        undo(page, words)
    expect(page.locator("#count")).to_have_text("2 photos")


def test_a_landmark_is_edited_from_its_page(desk, site, sound):
    page = desk("/review/hidden/", phone=True)
    (found,) = page.request.get(f"{site}/api/v1/landmarks/?q=juniper").json()
    page.goto(f"{site}/landmarks/{found['id']}/")
    page.get_by_role("link", name="Rename, merge, split or hide").click()
    page.get_by_label("Find a landmark").fill("abbey")
    press(page, "Find")
    expect(page.locator("#others li")).to_have_count(1)
    press(page, "Merge Twinspire Abbey")
    done(page, "Merged")
    page.get_by_role("checkbox", name="twinspire-abbey-1.jpg").check()
    sound(page)
    press(page, "Make it the cover")
    cover = page.locator("#members li", has_text="Cover").get_by_role("link")
    expect(cover).to_have_text("twinspire-abbey-1.jpg")
    expect(cover).to_have_attribute("href", re.compile(r"/photos/\d+/"))
    for number in (2, 3):
        page.get_by_role("checkbox", name=f"twinspire-abbey-{number}.jpg").check()
    press(page, "Split off")
    done(page, "Split 2 photos")
    page.get_by_label("Name", exact=True).fill("Old Playhouse")
    press(page, "Save")
    expect(page.get_by_role("heading", level=1)).to_have_text("Old Playhouse")
    press(page, "Hide")
    done(page, "Hid")
    for words in ("Hid", "Renamed", "Split", "Chose", "Merged"):
        undo(page, words)
    expect(page.get_by_role("checkbox")).to_have_count(6)


@pytest.fixture
def editing(desk, site):
    """A page that edits the theatre, and that landmark as the API gives it."""

    def editing(**options):
        page = desk("/review/hidden/", **options)
        (found,) = page.request.get(f"{site}/api/v1/landmarks/?q=juniper").json()
        page.goto(f"{site}/review/landmarks/{found['id']}/")
        return page, found

    return editing


def test_a_new_name_is_offered_its_own_article(editing, program, tmp_path):
    page, theatre = editing(phone=True)
    places = tmp_path / "places.csv"
    places.write_text("title,latitude,longitude\nTom Tower,{latitude},{longitude}\n".format(**theatre["position"]))
    assert program("gazetteer", "load", places).returncode == 0
    name, article = page.get_by_label("Name", exact=True), page.get_by_label("Wikipedia address")
    article.fill(old := "https://en.wikipedia.org/wiki/Juniper_Theatre")
    press(page, "Save")
    done(page, "Set the links")

    name.fill("Old Playhouse")
    expect(article).to_be_empty()
    press(page, "Keep the old links")
    expect(article).to_have_value(old)
    page.reload()
    name.fill("Tom Tower")
    name.press("Enter")  # sooner than the lookup
    done(page, "to “Tom Tower”")
    expect(article).to_have_value("https://en.wikipedia.org/wiki/Tom_Tower")
    undo(page, "Renamed")
    page.get_by_role("link", name="History").click()
    page.get_by_role("button", name="Undo").first.click()
    expect(page.get_by_role("listitem").first).to_contain_text("Undid: Set the links")


def test_merging_into_a_hidden_landmark_asks_first_and_a_typed_name_is_kept(editing):
    page, _ = editing()
    asked = []
    page.on("dialog", lambda dialog: asked.append(dialog.message))
    page.get_by_label("Name", exact=True).fill("Half a na")
    press(page, "Hide")
    done(page, "Hid")
    expect(page.get_by_label("Name", exact=True)).to_have_value("Half a na")
    page.locator("[data-other]").first.click()
    done(page, "which is hidden")
    assert ["hides the other one too" in each for each in asked] == [True]
    for words in ("Merged", "Hid"):
        undo(page, words)


def test_the_banner_covers_no_heading_and_leaves_when_the_curator_scrolls_on(editing):
    page, _ = editing(phone=True)
    page.set_viewport_size({"width": 360, "height": 420})
    heading, banner = page.get_by_role("heading", name="Its photos"), page.locator("#outcome")
    page.get_by_role("checkbox").first.check()
    heading.evaluate("heading => heading.scrollIntoView()")
    press(page, "Make it the cover")
    done(page, "Chose")
    expect(banner).to_be_in_viewport(ratio=1)
    assert heading.bounding_box()["y"] >= banner.bounding_box()["y"] + banner.bounding_box()["height"]
    page.evaluate("scrollBy(0, -100)")
    expect(banner).not_to_be_in_viewport()
    undo(page, "Chose")


def test_a_double_tap_decides_one_item_and_a_cut_connection_hides_no_decision(desk):
    page = desk("/review/?kind=landmark", allow=["ERR_FAILED"])
    waiting = int(page.locator("#waiting").inner_text())
    page.get_by_role("button", name="Accept", exact=True).hover()
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        done(page, "Confirmed")
        page.get_by_role("button", name="Accept", exact=True).hover()
    undo(page, "Confirmed")
    expect(page.locator("#waiting")).to_have_text(str(waiting))

    page.route(page.url, lambda route: route.abort())
    press(page, "Reject")
    expect(page.get_by_role("alert")).to_contain_text("That was saved")
    done(page, "Hid")
    page.unroute(page.url)
    undo(page, "Hid")


def test_what_was_undone_elsewhere_does_not_block_the_undo_before_it(editing, desk):
    page, _ = editing(allow=["409"])
    for button, words in (("Hide", "Hid"), ("Show again", "Showed")):
        press(page, button)
        done(page, words)
    history = desk("/review/history/")
    history.get_by_role("button", name="Undo").first.click()
    expect(history.get_by_role("listitem").first).to_contain_text("Undid: Showed")
    press(page, "Undo")
    expect(page.get_by_role("alert")).to_contain_text("has undone that already")
    undo(page, "Hid")


def test_a_curator_who_was_signed_out_meanwhile_is_told_in_plain_words(desk):
    page = desk("/review/", allow=["403"])
    page.context.clear_cookies(name="visearch_session")
    press(page, "Accept")
    expect(page.get_by_role("alert")).to_contain_text("You are not signed in")


def test_an_invited_curator_decides_on_a_visitors_photo_first(desk, site, open_page, town, sound):
    visitor = open_page(site, phone=True)
    visitor.get_by_label("Choose a photo").set_input_files(town / "queries/query-6.jpg")
    press(visitor, "Locate")
    visitor.get_by_text("Help others find this place").click()
    visitor.get_by_label("I took this photo").check()
    sound(visitor)
    press(visitor, "Offer this photo")
    expect(visitor.get_by_text("waiting for a curator")).to_be_visible()

    page = desk("/review/access/", phone=True, allow=["409"])
    press(page, "Invite")
    expect(page.get_by_label("Send them this link")).to_be_focused()
    sound(page)
    invited = open_page(page.get_by_label("Send them this link").input_value(), phone=True)
    sign_up(invited, "second")
    for each in (page, invited):
        each.goto(f"{site}/review/?kind=contribution")
    sound(invited)
    press(invited, "Reject")
    done(invited, "Declined")
    press(page, "Accept")
    expect(page.get_by_role("alert")).to_contain_text("second got there first")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Nothing to review")

    undo(invited, "Declined")
    press(invited, "Accept")
    expect(invited.locator("#unseen")).to_contain_text("because that source is private")
    sound(invited)
    press(invited, "Make public")
    expect(invited.locator("#unseen")).to_contain_text("Visitors can now search")
    assert "Contributed by visitors" in visitor.request.get(f"{site}/api/v1/sources/").text()
    undo(invited, "Accepted")


def test_a_token_is_made_and_revoked(desk, site, open_page):
    page, script = desk("/review/access/"), open_page(site).request
    link, token = page.get_by_label("Send them this link"), page.get_by_label("Copy the token")
    page.get_by_label("New token").fill("Nightly export")
    press(page, "Invite")
    expect(link).to_be_focused()
    invitation = link.input_value()
    press(page, "Create token")
    expect(token).to_be_focused()
    expect(page.get_by_role("list", name="Tokens")).to_contain_text("Nightly export")
    expect(link).to_have_value(invitation)
    headers = {"Authorization": f"Bearer {token.input_value()}"}
    assert script.get(f"{site}/api/v1/review/queue/", headers=headers).status == 200
    press(page, "Revoke")
    expect(token).to_have_count(0)
    expect(link).to_have_value(invitation)
    assert script.get(f"{site}/api/v1/review/queue/", headers=headers).status == 403
