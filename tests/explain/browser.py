"""Headless Chromium, for the tests and the benchmark."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


@contextmanager
def chromium():
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        yield browser
        browser.close()


def settle(page):
    """Until nothing is loading, and every figure that has begun to draw is drawn."""
    unfinished = '[aria-busy="true"], figure[data-started]:not([data-drawn])'
    page.wait_for_selector(f"body:not(:has({unfinished}))", state="attached")
