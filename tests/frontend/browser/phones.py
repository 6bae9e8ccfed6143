"""Fingers, small screens and slow networks."""

from tests.programs import wait_for

SMALL_PHONE = {"width": 360, "height": 600}


def touch(page, steps):
    """Each step gives the places of all the fingers."""
    screen = page.context.new_cdp_session(page)
    for kind, points in [("Start", steps[0]), *(("Move", step) for step in steps[1:]), ("End", [])]:
        screen.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})


def is_in_sight(locator):
    """On the screen from top to bottom, and under nothing else, such as the tab bar."""
    return locator.evaluate(
        """element => {
            const {left, width, top, bottom} = element.getBoundingClientRect();
            return [top + 2, bottom - 2].every((y) => element.contains(document.elementFromPoint(left + width / 2, y)));
        }"""
    )


def choose_before_scripts(page, url, path):
    """Opens `url`, and holds its scripts back until the file is in its first file input."""
    held = []
    page.route("**/js/dom*.js", lambda route: held.append(route), times=1)
    page.goto(url, wait_until="commit")
    wait_for(lambda: page.wait_for_timeout(1) or held)  # routes are heard only during a call
    page.set_input_files("[type=file]", path)
    assert page.evaluate("performance.getEntriesByType('navigation')[0].domContentLoadedEventStart") == 0
    held[0].continue_()
