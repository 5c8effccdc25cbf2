"""Chromium, and what a user does with the page in it."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")

needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")


@contextmanager
def launched():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-quic"])


@contextmanager
def opened(browser, server, **options):
    permissions = ["clipboard-read", "clipboard-write"]
    with browser.new_context(permissions=permissions, **options) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda sent: server.url in sent.url or faults.append(sent.url))
        page.goto(server.url)
        expect(page.locator("section:visible").first).to_be_visible()
        yield page
        assert not faults


def press(page, section, name):
    page.locator(f"#{section}").get_by_role("button", name=name, exact=True).first.click()


def finish(page, section, name):
    press(page, section, name)
    expect(page.locator(f"#{section}")).to_have_attribute("aria-busy", "false", timeout=60_000)


def rewritten(page, text):
    page.fill("#source", text)
    finish(page, "rewrite", "Rewrite")
    return page.get_by_label("Result").input_value()


def choose_file(page, name, content):
    page.set_input_files("#file", {"name": name, "mimeType": "text/plain", "buffer": content})


def download(page, section, name="Download"):
    with page.expect_download() as started:
        press(page, section, name)
    return started.value


def downloaded(page, section, name="Download"):
    return download(page, section, name).path().read_bytes()
