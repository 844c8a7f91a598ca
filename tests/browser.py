"""The Chromium that the page's tests drive. `python -m tests.browser` fetches one if there is none."""

import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright


def find_chromium(playwright):
    own = playwright.chromium.executable_path
    return own if Path(own).exists() else shutil.which("chromium") or shutil.which("google-chrome")


if __name__ == "__main__":
    with sync_playwright() as playwright:
        found = find_chromium(playwright)
    if not found and subprocess.call([sys.executable, "-m", "playwright", "install", "chromium"]):
        print("Chromium could not be downloaded, so the browser tests will be skipped. Install `chromium` to run them.")
