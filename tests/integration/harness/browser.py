"""Headless Chromium, driven by Selenium."""

import os
import shutil

from harness.matrix import lacking
from harness.system import need_program

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    "--window-size=1366,768",
]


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

    def open(self, path):
        self.driver.get(path.as_uri())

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

    def prefer(self, scheme):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
