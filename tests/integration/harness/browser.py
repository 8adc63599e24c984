"""Headless Chromium, driven by Selenium. As a plugin, this gives the fixtures that open reports."""

import os
import re
import shutil

import pytest

from harness.matrix import lacking
from harness.system import need_program
from harness.target import PATIENCE, wait_until

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
]
DESKTOP = (1366, 768)
UNITS = {"B": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30}


class Browser:
    def __init__(self, profile):
        need_program("chromium")
        need_program("chromedriver")
        try:
            from selenium import webdriver
        except ImportError:
            lacking("Selenium")
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
        for flag in [*FLAGS, *as_root, f"--user-data-dir={profile}"]:
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
        self.driver = webdriver.Chrome(service=service, options=options)
        self.window = None
        self.driver.set_script_timeout(PATIENCE)
        self.driver.execute_cdp_cmd("Emulation.setFocusEmulationEnabled", {"enabled": True})

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def settle(self):
        """Waits until a frame has been drawn, with all that follows from its layout."""
        script = "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))"
        self.driver.execute_async_script(script)

    def open(self, url):
        """Loads the page anew, even if only its fragment differs."""
        if "#" in url:
            self.driver.get("about:blank")
        self.driver.get(url)
        self.settle()

    def resize(self, width, height):
        if self.window == (width, height):
            return
        self.window = (width, height)
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        wait_until(lambda: self.run("return innerWidth") == width, "the window has its size")
        self.settle()

    def messages(self):
        """What has come to the console since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser")]

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def one(self, selector, text=""):
        """The first element that matches, and whose text starts so."""
        script = """
            const [selector, text] = arguments;
            return [...document.querySelectorAll(selector)]
                .find(element => element.textContent.startsWith(text));
        """
        element = self.driver.execute_script(script, selector, text)
        assert element is not None, f"no {selector} with {text!r}"
        self.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
        return element

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return self.driver.execute_script(script, selector)

    def rows(self, selector):
        """These rows of a table, each as its cells' texts by their headings."""
        script = """return [...document.querySelectorAll(arguments[0])].map(row => {
            const headings = row.closest("table").rows[0].cells;
            return [...row.cells].map((cell, i) => [headings[i].textContent, cell.textContent]);
        })"""
        return [dict(row) for row in self.run(script, selector)]

    @staticmethod
    def size(text):
        """The first size in the text, as equal to any number of bytes that is written so."""
        number, unit = re.search(rf"([+-]?[\d.]+) ({'|'.join(UNITS)})\b", text).groups()
        rounding = 0.051 if "." in number else 0.51
        return pytest.approx(float(number) * UNITS[unit], abs=rounding * UNITS[unit])

    def is_in_view(self, element):
        """True if it is in the window, with nothing over its middle."""
        script = """
            const { left, right, top, bottom } = arguments[0].getBoundingClientRect();
            const seen = document.elementFromPoint((left + right) / 2, (top + bottom) / 2);
            return left >= 0 && right <= innerWidth && arguments[0].contains(seen);
        """
        return self.run(script, element)

    def table(self, selector):
        """The texts of these rows' cells."""
        script = """return [...document.querySelectorAll(arguments[0])]
                        .map(row => [...row.cells].map(cell => cell.textContent))"""
        return self.driver.execute_script(script, selector)

    @property
    def focused(self):
        return self.driver.switch_to.active_element

    def press(self, *keys):
        """Types text, or keys by their names in Selenium, such as "ENTER"."""
        from selenium.webdriver import ActionChains, Keys

        ActionChains(self.driver).send_keys(*(getattr(Keys, key, key) for key in keys)).perform()

    def press_with(self, modifier, key):
        from selenium.webdriver import ActionChains, Keys

        held = getattr(Keys, modifier)
        chain = ActionChains(self.driver).key_down(held)
        chain.send_keys(getattr(Keys, key, key)).key_up(held).perform()

    def point_at(self, x, y):
        """Moves the pointer to a place in the window."""
        event = {"type": "mouseMoved", "x": x, "y": y}
        self.driver.execute_cdp_cmd("Input.dispatchMouseEvent", event)

    def prefer(self, scheme):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    opened = Browser(tmp_path_factory.mktemp("profile"))
    yield opened
    opened.driver.quit()


@pytest.fixture(scope="module")
def varied(module_lab, python):
    """Three snapshots of targets/varied.py, each with what it reported as `facts`."""
    target = module_lab.start(python, "varied.py")
    snapshots = []
    for _ in range(3):
        snapshots.append(module_lab.dump(target))
        snapshots[-1].facts = target.facts
        target.step()
    target.close()
    return snapshots


@pytest.fixture
def view(lab, chromium):
    """Opens the report of these arguments. Nothing may come to the console during the test."""

    def open_report(*arguments, size=DESKTOP):
        lab.pyheapq("report", *arguments, "-o", "report.html")
        chromium.resize(*size)
        chromium.point_at(0, 0)
        chromium.open((lab.directory / "report.html").as_uri())
        return chromium

    yield open_report
    assert chromium.messages() == []
