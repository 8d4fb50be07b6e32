"""How tests find the parts of the home, session and settings pages."""


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def field(scope, name):
    return scope.get_by_label(name, exact=True)


def dialog(page, title):
    return page.get_by_role("dialog", name=title)


def group(page, name):
    return page.get_by_role("region", name=name, exact=True)


def card(scope, title):
    return scope.locator(".card").filter(has_text=title)


def message_box(page):
    return page.get_by_role("textbox", name="Message", exact=True)


def timeline(page):
    return page.get_by_role("log")


def terminal(page):
    return page.locator(".xterm-rows")


def choose(device, menu, item):
    device.press(button(device.page, menu))
    device.press(device.page.get_by_role("menuitem", name=item))


def go(page, route):
    page.evaluate("route => { location.hash = route }", route)


def start_shell(rig, title, script="exec bash --norc", cwd=None):
    arguments = {"cmd": ["bash", "-c", script], "cwd": str(cwd or rig.server.project), "title": title}
    return rig.client.call("session/create", **arguments)["sessionId"]
