import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from servers import serving
from toy import SMALL_SLOTS, reviews, write_csv

import penblend

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
MARKUP = "<b id=hit>x</b>"

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-quic"])


@pytest.fixture(scope="module")
def server(model_folder):
    with serving(model_folder) as running:
        yield running


@pytest.fixture
def page(browser, server):
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda sent: sent.url.startswith(server.url) or faults.append(sent.url))
    page.goto(server.url)
    expect(page.locator("#write li").first).to_be_visible()
    yield page
    page.close()
    assert not faults


def test_everything_works_by_keyboard(page):
    def keys(*names):
        for name in names:
            page.keyboard.press(name)

    keys("Tab", "Tab", "Home")
    expect(page.locator("#write .problem")).to_contain_text("weights are 0")
    keys("Tab", "End")
    expect(page.locator("#write output")).to_have_text(["0%", "100%"])
    expect(page.locator("#write li").first).to_be_visible()

    keys("Tab", "Tab")
    page.keyboard.type("The soup was awful today.")
    keys("Control+Enter")
    expect(page.locator("#rewrite del")).to_have_text("awful")
    keys("Tab", "Tab", "Home")
    expect(page.locator("#rewrite .answer")).to_contain_text("the strength is 0")

    keys("Tab", "Tab")
    page.keyboard.type("The soup was awful today.")
    keys("Tab")
    page.keyboard.type("Our view seemed fine for us!")
    keys("Enter")
    expect(page.locator("#walk li").last).to_have_text("Our view seemed fine for us!")
    expect(page.locator("svg text")).to_have_text(["negative", "positive"])


def test_text_is_never_markup(page):
    page.fill("#source", f"The soup was awful {MARKUP} today.")
    page.click("#rewrite button")
    expect(page.locator("#rewrite .answer")).to_contain_text(MARKUP)
    assert not page.locator("#hit").count()


def test_a_phone_in_the_dark(page):
    def brightness():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(colour.removeprefix("rgb(").partition(",")[0])

    light = brightness()
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 320, "height": 640})
    assert brightness() < 64 and light > 192
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


@pytest.mark.filterwarnings("ignore::penblend.PenblendWarning")
def test_the_report_is_one_file_whose_text_is_never_markup(browser, cli, tmp_path):
    rows = [(f"{text} {MARKUP}", style + MARKUP) for text, style in reviews(160)]
    train, test = (
        write_csv(tmp_path / "a.csv", rows[:140]),
        write_csv(tmp_path / "b.csv", rows[140:]),
    )
    penblend.train(train, steps=120, settings=SMALL_SLOTS, output=tmp_path / "m")
    report = tmp_path / "report.html"
    arguments = "evaluate", tmp_path / "m", test, "--train", train, "--pool=5", "--report", report
    assert cli(*arguments).status == 0
    page, requests = browser.new_page(), []
    page.on("request", lambda sent: requests.append(sent.url))
    page.goto(report.as_uri())
    expect(page.locator("figcaption")).to_contain_text(["Training", "Gaussian", "Accuracy"])
    expect(page.locator("h2")).to_contain_text(["votes", "Rewrites", "Settings"])
    expect(page.locator("body")).to_contain_text(f"negative{MARKUP}")
    assert not page.locator("#hit").count() and requests == [report.as_uri()]
    assert "already exists" in cli(*arguments).err


def test_a_model_that_only_rewrites_shows_only_that(browser, monkeypatch):
    monkeypatch.chdir(Path(__file__).parent / "fixtures" / "format-2")
    with serving("fluent") as server:
        page = browser.new_page()
        page.goto(server.url)
        expect(page.locator("section:visible h2")).to_have_text(["Rewrite"])
        page.fill("#source", "The soup was awful today.")
        page.click("#rewrite button")
        expect(page.locator("#rewrite del")).to_have_text("awful")
        page.close()
