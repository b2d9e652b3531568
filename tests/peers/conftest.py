import shutil

import pytest
from playwright.sync_api import sync_playwright

_FLAGS = (
    "disable-background-networking disable-component-update disable-sync disable-quic no-first-run"
)


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        flags = [f"--{flag}" for flag in _FLAGS.split()]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
