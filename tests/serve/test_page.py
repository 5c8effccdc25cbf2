import re
from pathlib import Path

import pytest
from browsing import (
    choose_file,
    downloaded,
    finish,
    launched,
    needs_chromium,
    opened,
    press,
    rewritten,
)
from playwright.sync_api import expect
from servers import serving
from toy import SMALL_SLOTS, reviews, styles_in, write_csv

import penblend

MARKUP = "<b id=hit>x</b>"
SOURCE = "The soup was awful today."
FORMAT_2 = Path(__file__).parents[1] / "fixtures" / "format-2"

pytestmark = needs_chromium


@pytest.fixture(scope="module")
def browser():
    with launched() as chromium:
        yield chromium


@pytest.fixture(scope="module")
def server(model_folder):
    with serving(model_folder) as running:
        yield running


@pytest.fixture
def page(browser, server):
    with opened(browser, server) as page:
        yield page


def test_each_sentence_can_be_accepted_rejected_or_replaced(page):
    result = rewritten(
        page, f"{SOURCE} Our view seemed poor at lunch!\n\nThe room was great today."
    )
    first, second, third = page.locator("#rewrite li").all()
    assert styles_in(result) == {"positive"} and result.endswith("\n\nThe room was great today.")
    expect(third).to_contain_text("Left as it is: it is in that style already.")
    expect(first.locator("del").first).to_have_text("awful")
    first.get_by_role("radio").nth(1).check()
    assert result != page.input_value("#result") and SOURCE not in page.input_value("#result")
    second.get_by_label("Keep the original").check()
    assert ". Our view seemed poor at lunch!\n" in (chosen := page.input_value("#result"))
    press(page, "rewrite", "Copy")
    assert page.evaluate("navigator.clipboard.readText()") == chosen
    assert downloaded(page, "rewrite") == chosen.encode()
    page.get_by_label("Terms to keep").fill("bread, awful")
    assert "awful" in rewritten(page, SOURCE)


def test_a_file_comes_back_with_all_but_its_prose_as_it_was(page, model):
    draft = "\ufeff# Notes\r\n\r\n- {0} *{0}*\r\n\r\n```\r\nThe soup was awful today.\r\n```\r\n"
    choose_file(page, "a.md", draft.format(SOURCE).encode())
    expect(page.locator("#file-name")).to_have_text("a.md")
    finish(page, "rewrite", "Rewrite")
    kinder = model.rewrite(SOURCE, "positive")[0].text
    assert kinder != SOURCE and downloaded(page, "rewrite") == draft.format(kinder).encode()
    for name, content, cause in [
        ("a.pdf", b"%PDF", "opens .txt"),
        ("a.docx", b"PK", "That file is not a readable .docx file"),
        ("a.txt", b"caf\xe9", "UTF-8"),
        ("a.txt", b"a" * 2_500_001, "up to 2.5 MB"),
    ]:
        choose_file(page, name, content)
        expect(page.locator("#rewrite .problem")).to_contain_text(cause)
    assert "# Notes" in page.input_value("#source")


def test_writing_has_styles_shares_a_count_and_a_kept_list(page):
    page.select_option("#style", "positive")
    expect(page.locator("#shares output")).to_have_text(["0%", "100%"])
    page.get_by_label("How many").fill("7")
    finish(page, "write", "Write")
    samples = page.locator("#write .answer span").all_inner_texts()
    assert len(set(samples)) == 7 and styles_in(" ".join(samples)) == {"positive"}
    for _ in range(3):
        press(page, "write", "Keep")
    press(page, "write", "Remove")
    finish(page, "write", "Write")
    assert downloaded(page, "write").decode().splitlines() == samples[1:3]
    expect(page.locator("#shares legend")).to_contain_text("share")
    page.locator("#share-1").press("Home")
    finish(page, "write", "Write")
    expect(page.locator("#write .problem")).to_have_text("Give some style a share.")


def test_a_double_click_keeps_or_removes_one_and_a_removal_can_be_undone(page):
    finish(page, "write", "Write")
    samples, kept = (
        page.locator("#write .answer span").all_inner_texts(),
        page.locator("#kept li span"),
    )
    page.get_by_role("button", name="Keep", exact=True).first.dblclick()
    expect(kept).to_have_text(samples[:1])
    press(page, "write", "Keep all")
    page.get_by_role("button", name="Remove", exact=True).nth(1).dblclick()
    expect(kept).to_have_text([samples[0], *samples[2:]])
    press(page, "write", "Undo Remove")
    expect(kept).to_have_text(samples)


def test_the_map_and_its_caption_follow_a_batch_that_fails_part_way(page):
    def answer(route):
        if batches:
            route.fulfill(json={"samples": [{"text": batches.pop()}]})
        else:
            route.abort()

    batches, points = ["The room was great today.", SOURCE], page.locator(".point title")
    page.route("**/generate", answer)
    page.get_by_label("How many").fill("1")
    finish(page, "write", "Write")
    page.locator(".point").focus()
    expect(page.locator("#map-text")).to_have_text(SOURCE)
    page.get_by_label("How many").fill("2")
    finish(page, "write", "Write")
    expect(page.locator("#write .problem")).to_contain_text("does not answer")
    expect(points).to_have_text(["The room was great today."])
    expect(page.locator("#map-text")).to_be_empty()


def test_each_of_100_dots_can_be_reached_and_the_map_fills_its_card(page):
    samples = [{"text": f"The soup was awful at table {n}."} for n in range(100)]
    page.route("**/generate", lambda route: route.fulfill(json={"samples": samples}))
    finish(page, "write", "Write")
    expect(page.locator(".point")).to_have_count(100)
    reachable = """dots => dots.filter(dot => {
        const { x, y, width, height } = dot.getBoundingClientRect();
        const top = at => document.elementFromPoint(x + at * width, y + at * height);
        return top(0.2) === dot && top(0.8) === dot;
    }).length"""
    filled = (
        "svg => ['width', 'height'].map(s => svg.getBBox()[s] / svg.getBoundingClientRect()[s])"
    )
    for width in 1280, 320:
        page.set_viewport_size({"width": width, "height": 720})
        page.locator("svg").scroll_into_view_if_needed()
        assert page.locator(".point circle").evaluate_all(reachable) == 100
        assert all(0.7 < share <= 1 for share in page.locator("svg").evaluate(filled))


def test_nothing_is_lost_to_a_slider_an_error_a_reload_or_back(page):
    def everything():
        texts = page.locator("li").all_text_contents()
        return texts, [page.input_value(field) for field in ("#source", "#result", "#first")]

    rewritten(page, f"{SOURCE} Our view seemed poor at lunch!")
    page.get_by_label("Keep the original").first.check()
    finish(page, "write", "Write")
    page.fill("#first", "Half a thought")
    before = everything()
    for slider in "#strength", "#share-0":
        page.locator(slider).press("ArrowLeft")
    page.route("**/{page/rewrite,generate}", lambda route: route.abort())
    for section in "rewrite", "write":
        finish(page, section, section.title())
        expect(page.locator(f"#{section} .problem")).to_contain_text("does not answer")
    assert everything() == before
    page.reload()
    expect(page.locator("#strength + output")).to_have_text("0.9")
    assert everything() == before
    page.click("header a")
    page.go_back()
    expect(page.locator("#walk")).to_be_visible()
    assert everything() == before


def test_a_long_text_streams_in_and_can_be_cancelled_or_replaced(page):
    text = " ".join(f"The soup was awful at table {n}." for n in range(1400))
    assert 26_000 < len(text) < 50_000
    page.fill("#source", text)
    press(page, "rewrite", "Rewrite")
    expect(page.locator("#rewrite .status")).to_contain_text("of 1400 sentences")
    page.locator("#rewrite .cancel").dispatch_event("click")
    bottom = "e => scrollY + e.getBoundingClientRect().bottom"
    assert page.locator("#rewrite .status").evaluate(bottom) < page.viewport_size["height"]
    assert page.locator("#write h2").evaluate(bottom) < 2 * page.viewport_size["height"]
    result = page.input_value("#result")
    assert not result.startswith(text[:20]) and result.endswith(text[-40:])
    press(page, "rewrite", "Rewrite")
    assert len(rewritten(page, SOURCE)) < 40
    page.wait_for_timeout(300)
    expect(page.locator("#rewrite li")).to_have_count(1)
    rewritten(page, text * 2)
    expect(page.locator("#rewrite .problem")).to_contain_text("50,000 characters at a time")


def test_a_failed_map_costs_no_result_and_a_failed_start_is_explained(page):
    page.route("**/page/map", lambda route: route.fulfill(status=502, body="<html>"))
    assert styles_in(rewritten(page, SOURCE)) == {"positive"}
    expect(page.locator("#map .problem")).to_contain_text("answer cannot be read")
    page.route("**/styles", lambda route: route.fulfill(body="<html>"))
    page.reload()
    expect(page.locator("#no-start")).to_contain_text("answer cannot be read")


def test_a_walk_by_keyboard_is_numbered_on_the_map_whose_points_can_be_read(page):
    page.locator("#first").press_sequentially("It is raining")
    page.keyboard.press("Enter")
    expect(page.locator("#walk .problem")).to_contain_text("blank")
    page.keyboard.press("Tab")
    page.keyboard.type("Our view seemed fine for us!\n")
    expect(page.locator("#walk li").first).to_have_text("It is raining")
    expect(page.locator("#walk .problem")).to_be_empty()
    expect(page.locator(".point text")).to_have_text(list("1234567"))
    expect(page.locator(".ring text")).to_have_text(["negative", "positive"])
    page.locator(".point").last.hover()
    expect(page.locator("#map-text")).to_have_text("Our view seemed fine for us!")


def test_a_short_walk_has_no_blank_or_repeated_step_and_a_long_one_is_refused_plainly(page, model):
    assert len(set(model.interpolate("soup", "bread"))) < 7
    page.fill("#first", "soup")
    page.fill("#last", "bread")
    finish(page, "walk", "Walk")
    steps = page.locator("#walk li").all_text_contents()
    assert (steps[0], steps[-1]) == ("soup", "bread")
    assert all(map(str.strip, steps)) and len(set(steps)) == len(steps)
    page.fill("#last", "soup " * 200)
    finish(page, "walk", "Walk")
    refusal = "The last sentence is too long for a walk. Shorten it."
    expect(page.locator("#walk .problem")).to_have_text(refusal)


def test_text_is_never_markup(page):
    assert MARKUP in rewritten(page, f"The soup was awful {MARKUP} today.")
    expect(page.locator("#rewrite .answer")).to_contain_text(MARKUP)
    assert not page.locator("#hit").count()


def test_a_phone_in_the_dark(browser, server):
    screen = {"width": 320, "height": 640}
    with opened(browser, server, viewport=screen, has_touch=True, color_scheme="dark") as page:
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        assert int(colour.removeprefix("rgb(").partition(",")[0]) < 64
        box, touch = page.locator("#strength").bounding_box(), page.context.new_cdp_session(page)
        x, y = box["x"] + box["width"] - 5, box["y"] + box["height"] / 2
        moves = [("touchMove", [{"x": x, "y": y - 20 * n}]) for n in range(1, 8)]
        for kind, points in [("touchStart", [{"x": x, "y": y}]), *moves, ("touchEnd", [])]:
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        assert page.evaluate("scrollY") > 0 and page.input_value("#strength") == "1"
        rewritten(page, SOURCE)
        assert page.evaluate("document.documentElement.scrollWidth") <= 320
        size = "e => parseFloat(getComputedStyle(e).fontSize) * (e.getScreenCTM?.().a ?? 1)"
        assert min(page.evaluate(f"[...document.querySelectorAll('body *')].map({size})")) >= 12


def test_a_model_of_pairs_shows_only_the_editor_with_its_controls(browser, monkeypatch):
    monkeypatch.chdir(FORMAT_2)
    with serving("fluent") as server, opened(browser, server) as page:
        expect(page.locator("section:visible h2")).to_have_text(["Rewrite"])
        expect(page.locator("#to option").last).to_contain_text("like the rewrites in your pairs")
        expect(page.locator("#also")).to_be_hidden()
        page.get_by_label("mark").select_option("loud")
        assert rewritten(page, SOURCE).endswith("!")
        page.get_by_label("Length").fill("9")
        finish(page, "rewrite", "Rewrite")
        expect(page.locator("#rewrite .problem")).to_have_text("Length goes from 0.2 to 3.")


def test_a_fluent_writer_shows_only_writing_with_a_start(browser, monkeypatch):
    monkeypatch.chdir(FORMAT_2)
    with serving("styled") as server, opened(browser, server) as page:
        expect(page.locator("section:visible h2")).to_have_text(["Write"])
        page.get_by_label("Start with").fill("Our soup")
        finish(page, "write", "Write")
        expect(page.locator("#write .answer li")).to_contain_text(["Our soup"] * 5)


@pytest.mark.filterwarnings("ignore::penblend.PenblendWarning")
@pytest.mark.readers
def test_the_report_is_one_file_whose_text_is_never_markup(browser, cli, tmp_path):
    rows = [(f"{text} {MARKUP}", style + MARKUP) for text, style in reviews(160)]
    train, test = (
        write_csv(tmp_path / "a.csv", rows[:140]),
        write_csv(tmp_path / "b.csv", rows[140:]),
    )
    penblend.train(train, steps=120, recipe="tiny", settings=SMALL_SLOTS, output=tmp_path / "m")
    report = tmp_path / "report.html"
    arguments = "evaluate", tmp_path / "m", test, "--train", train, "--pool=5", "--report", report
    assert cli(*arguments).status == 0
    page, requests = browser.new_page(), []
    page.on("request", lambda sent: requests.append(sent.url))
    page.goto(report.as_uri())
    expect(page.locator("figcaption")).to_contain_text(["Training", "a ring", "Style gained"])
    assert not re.search(
        "BLEU|token|prior|Gaussian", "".join(page.locator("figure").all_text_contents())
    )
    expect(page.locator("h2").first).to_contain_text("Example rewrites")
    expect(page.locator("h2")).to_contain_text(["Rewrites", "votes", "Settings"])
    expect(page.locator("h1")).to_have_text("m, tested on b.csv")
    expect(page.locator("li").first).to_contain_text("together. Copying the input gets 0.")
    expect(page.locator("p:has(+ dl)").first).to_contain_text("Higher is better")
    expect(page.locator("svg .label")).to_have_text(["0", "0.3", "0.6", "1", "1.5", "2"])
    expect(page.locator("li small").first).to_have_text(f"to positive{MARKUP}")
    for width in 320, 1280:
        page.set_viewport_size({"width": width, "height": 640})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    expect(page.locator("body")).to_contain_text(f"negative{MARKUP}")
    assert not page.locator("#hit").count() and requests == [report.as_uri()]
    assert "already exists" in cli(*arguments).err
