"""The page of `play` in either browser, used as a person uses it: by pointer and by key."""

from tests.play_page.firefox import FirefoxPage
from tests.tournament.namespaces import wait_for

_SHOWN = """(selector) => [...document.querySelectorAll(selector)]
  .filter((one) => one.checkVisibility({ visibilityProperty: true }))
  .map((one) => ({
    ...JSON.parse(JSON.stringify(one.getBoundingClientRect())), data: { ...one.dataset },
    text: one.textContent.replaceAll("\\u00a0", " "), label: one.getAttribute("aria-label"),
    cut: one.scrollHeight > one.clientHeight + 1 || one.scrollWidth > one.clientWidth + 1,
  }))"""


def middle(box):
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


class Tab:
    def __init__(self, page):
        self.page, self.by_finger = page, False

    def open(self, address, width=1280, height=800):
        self.page.set_viewport_size({"width": width, "height": height})
        self.page.goto(address)
        self.settle()

    def shown(self, selector):
        """Describe the visible elements that match: the box, the text, and whether it is cut."""
        return self.page.evaluate(_SHOWN, selector)

    def text(self, selector=".prompt"):
        return " ".join(one["text"] for one in self.shown(selector))

    def faces(self, selector=".hand"):
        return [one["label"] for one in self.shown(f"{selector} .face")]

    def wait_until(self, selector):
        return wait_for(lambda: self.shown(selector), selector)

    def wait_for_text(self, words, selector=".prompt"):
        wait_for(lambda: words in self.text(selector), f"{words!r} in {selector}")

    def settle(self):
        """Wait until it is a person's turn to act, and every button takes a click."""
        self.wait_until('.play[aria-busy="false"]:not(:has([aria-disabled="true"]))')

    def offered(self):
        return [one["text"][:-1] for one in self.shown(".controls .act:enabled")]  # less the key

    def button(self, label):
        within = "dialog[open]" if self.shown("dialog[open]") else ".play"
        buttons = self.shown(f"{within} button:enabled")
        return next(one for one in buttons if label in one["text"])

    def touch(self, x, y):
        (self.page.touchscreen.tap if self.by_finger else self.page.mouse.click)(x, y)
        self.settle()

    def press(self, label):
        self.touch(*middle(self.button(label)))

    def press_twice(self, label):
        """Double-click or double-tap, slowly enough that the next step's button may be there."""
        x, y = middle(self.button(label))
        if not self.by_finger:
            self.page.mouse.dblclick(x, y, delay=100)
        elif isinstance(self.page, FirefoxPage):
            self.page.dblclick(x, y, delay=100, by="touch")
        else:
            self.page.touchscreen.tap(x, y)
            self.page.touchscreen.tap(x, y)
        self.settle()

    def type(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.settle()
