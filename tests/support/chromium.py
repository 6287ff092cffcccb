"""Starts the system's Chromium, headless and offline, or skips the test."""

import shutil
from contextlib import contextmanager

import pytest


@contextmanager
def open_chromium():
    playwright = pytest.importorskip("playwright.sync_api")
    paths = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    path = next(filter(None, paths), None) or pytest.skip("needs Chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path).new_context(offline=True)
