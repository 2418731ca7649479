"""Headless Chromium from PATH, with nothing downloaded and nothing but loopback to talk to."""

import os
import shutil

from selenium import webdriver

FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-dev-shm-usage",
    "--no-first-run",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)


def installed():
    return bool(shutil.which("chromium") and shutil.which("chromedriver"))


def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    for flag in FLAGS:
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium will not start as root with its sandbox on
    return webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))


def set_screen(browser, width, height, density=1, phone=False):
    metrics = {"width": width, "height": height, "deviceScaleFactor": density, "mobile": phone}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    browser.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": phone})


def with_map(browser, body, *arguments):
    """Runs the body of an async function in the page, with `siteMap` and `args` in scope."""
    script = f"return import('./static/main.js').then(async ({{ siteMap }}) => {{ const args = arguments; {body} }})"
    return browser.execute_script(script, *arguments)
