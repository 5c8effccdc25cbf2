"""The page's editor, on a chat model whose replies and delays the tests decide."""

import asyncio
import io
import socket
import threading
import time
from types import SimpleNamespace

import docx
import pytest
import uvicorn
from browsing import (
    choose_file,
    download,
    downloaded,
    finish,
    launched,
    needs_chromium,
    opened,
    press,
    rewritten,
)
from playwright.sync_api import expect
from scripted_chat import scripted, use_opinions, use_word_models

import penblend
from penblend.checks.verifier import Opinion
from penblend.rewriting.pipeline import Rewriting
from penblend.serve.app import build_app
from penblend.serve.worker import Worker
from penblend.text.faults import Kind

SOUP, ROOM, VIEW = (f"The {thing} was awful today." for thing in ("soup", "room", "view"))
TABLES = [
    f"The soup was awful at table {n}, where we sat and waited for most of the evening."
    for n in range(8)
]

pytestmark = needs_chromium


def kinder(text):
    return text.replace("awful", "poor")


def opinion(case, allowed):
    """Doubt any rewrite that is about the view."""
    return Opinion(0.3 if "view" in case.source else 1, Kind.CHANGED, case.source != case.rewrite)


class Chat:
    """It lists what it is asked. At the text `held`, it waits until it is released."""

    def __init__(self):
        self.asked, self.held, self.released = [], None, threading.Event()
        self.word = "poor"

    def __call__(self, text, chat):
        self.asked.append(text)
        if text == self.held:
            assert self.released.wait(30)
        if "outage" in text:
            raise penblend.PenblendError("The chat server is down.")
        return text.replace("awful", self.word)


@pytest.fixture(scope="module")
def browser():
    with launched() as chromium:
        yield chromium


@pytest.fixture(scope="module")
def server():
    with pytest.MonkeyPatch.context() as patch, socket.create_server(("127.0.0.1", 0)) as listener:
        use_word_models(patch)
        use_opinions(patch, opinion)
        model = penblend.train([], describe={"gentle": "gentle", "kind": "kind"})
        backend = scripted(model, Chat())
        running = uvicorn.Server(uvicorn.Config(build_app(model, ["127.0.0.1"]), log_config=None))
        (thread := threading.Thread(target=running.run, args=[[listener]], daemon=True)).start()
        yield SimpleNamespace(url=f"http://127.0.0.1:{listener.getsockname()[1]}", backend=backend)
        running.should_exit = True
        thread.join(30)


@pytest.fixture
def chat(server):
    server.backend.answer = chat = Chat()
    yield chat
    chat.released.set()


@pytest.fixture(scope="module")
def tab(browser, server):
    with opened(browser, server) as tab:
        yield tab


@pytest.fixture
def page(tab, server, chat):
    """It is one tab that forgets its work, since a new tab takes most of a second."""
    tab.goto(f"{server.url}/health")
    tab.evaluate("sessionStorage.clear()")
    tab.goto(server.url)
    expect(tab.locator("#rewrite")).to_be_visible()
    return tab


def lines(*texts):
    return "\n".join(texts)


def item(page, number):
    return page.locator("#rewrite li").nth(number)


def edit(page, number, wording):
    item(page, number).get_by_role("button", name="Edit").click()
    item(page, number).get_by_label("Your wording").fill(wording)
    page.keyboard.press("Enter")


def test_a_wait_shows_and_a_cancelled_result_is_unfinished_until_it_is_taken_up(page, chat):
    chat.held = TABLES[0]
    page.clock.install()
    page.fill("#source", lines(*TABLES))
    press(page, "rewrite", "Rewrite")
    expect(page.locator("#rewrite .status")).to_have_text("Rewriting 8 sentences…")
    page.clock.fast_forward(20_000)
    expect(page.locator("#rewrite .waiting")).to_contain_text("s. A chat model can take")
    first_turn, chat.held, chat.released = chat.released, TABLES[3], threading.Event()
    first_turn.set()
    expect(page.locator("#rewrite .status")).to_have_text("Rewriting: 3 of 8 sentences")
    expect(page.locator("#rewrite li:visible")).to_have_count(3)
    press(page, "rewrite", "Cancel")
    chat.released.set()
    page.reload()
    expect(page.locator("#caveats")).to_have_text(
        "Unfinished: the model has done 3 of 8 sentences."
    )
    assert download(page, "rewrite").suggested_filename == "unfinished-text.txt"
    finish(page, "rewrite", "Rewrite")
    expect(page.locator("#result")).to_have_value(kinder(lines(*TABLES)))
    expect(page.locator("#caveats")).to_be_empty()
    assert download(page, "rewrite").suggested_filename == "rewritten-text.txt"
    assert chat.asked.count(TABLES[0]) == 1


def test_a_failure_part_way_is_named_and_costs_no_answer(page):
    result = rewritten(page, lines(*TABLES[:3], TABLES[3].replace("soup", "outage")))
    expect(page.locator("#rewrite .problem")).to_have_text("The chat server is down.")
    expect(page.locator("#caveats")).to_contain_text("3 of 4 sentences")
    assert result.startswith(kinder(lines(*TABLES[:3])))


def test_a_short_request_waits_for_one_turn_of_a_long_one(page, browser, server, chat, monkeypatch):
    queued, each = [], Worker.each

    async def noted(worker, kind, work, items):
        waiting = asyncio.ensure_future(each(worker, kind, work, items))
        await asyncio.sleep(0)
        queued.append(items)
        return await waiting

    monkeypatch.setattr(Worker, "each", noted)
    chat.held = TABLES[0]
    page.fill("#source", lines(*TABLES))
    press(page, "rewrite", "Rewrite")
    with opened(browser, server) as other:
        other.fill("#source", SOUP)
        press(other, "rewrite", "Rewrite")
        deadline = time.monotonic() + 10
        while len(queued) < 2 and time.monotonic() < deadline:
            time.sleep(0.01)
        chat.released.set()
        expect(other.locator("#result")).to_have_value(kinder(SOUP))
    assert chat.asked[:4] == [*TABLES[:3], SOUP]


def test_a_result_is_old_once_the_text_the_settings_or_the_file_change(page):
    caveats = page.locator("#caveats")
    rewritten(page, SOUP)
    page.fill("#source", ROOM)
    expect(caveats).to_contain_text("old: the text has changed")
    assert download(page, "rewrite").suggested_filename == "old-text.txt"
    page.fill("#source", SOUP)
    expect(caveats).to_be_empty()
    page.locator("#strength").press("ArrowRight")
    expect(caveats).to_contain_text("old: the settings have changed")
    choose_file(page, "a.md", SOUP.encode())
    expect(caveats).to_contain_text("old: the file has changed")


def test_choices_and_edits_outlive_another_rewrite_and_strength_0_gives_the_input(page):
    own, text = "The room <b>could</b> be better.", lines(VIEW, SOUP, ROOM)
    rewritten(page, lines(SOUP, ROOM))
    item(page, 0).get_by_label("Keep the original").check()
    edit(page, 1, own)
    expect(page.locator("#result")).to_have_value(lines(SOUP, own))
    expect(item(page, 1)).to_contain_text("<b>could</b>")
    assert rewritten(page, text) == lines(kinder(VIEW), SOUP, own)
    page.locator("#strength").press("Home")
    assert rewritten(page, text) == text
    expect(page.locator("#caveats")).to_have_text("At strength 0, the result is your text.")
    page.locator("#strength").fill("1.2")
    page.select_option("#to", "gentle")
    assert rewritten(page, text) == kinder(text)
    page.select_option("#to", "kind")
    page.reload()
    assert rewritten(page, text) == lines(kinder(VIEW), SOUP, own)


def test_an_accepted_rewrite_stands_when_other_settings_give_another(page, chat):
    rewritten(page, lines(SOUP, ROOM))
    press(page, "rewrite", "Accept")
    chat.word = "grim"
    page.locator("#strength").press("ArrowRight")
    assert rewritten(page, lines(SOUP, ROOM)) == lines(kinder(SOUP), "The room was grim today.")
    expect(page.locator("#caveats")).to_contain_text("earlier choice stands for 1 sentence")
    expect(item(page, 0)).to_contain_text("grim")


def test_a_file_never_costs_typed_text_and_pasted_text_is_not_its_markdown(page):
    page.fill("#source", ROOM)
    for name in "a.md", "b.md":
        choose_file(page, name, f"# {SOUP}\r\n".encode())
        expect(page.locator("#file-name")).to_have_text(name)
    page.fill("#source", f"    {SOUP}")  # which Markdown would read as code
    expect(page.locator("#file-name")).to_be_empty()
    page.keyboard.press("Control+z")
    expect(page.locator("#file-name")).to_have_text("b.md")
    assert rewritten(page, f"    {SOUP}") == f"    {kinder(SOUP)}"
    for text in ROOM, f"    {SOUP}":
        press(page, "rewrite", "Bring back my text")
        expect(page.locator("#source")).to_have_value(text)


def test_an_edit_keeps_the_markup_and_one_that_would_break_it_stays_open(page):
    choose_file(page, "a.md", b"- The **soup** was awful today.\n")
    expect(page.locator("#file-name")).to_have_text("a.md")
    finish(page, "rewrite", "Rewrite")
    edit(page, 0, "The soup was *cold* today.")
    expect(item(page, 0)).to_contain_text("would break the file's formatting")
    page.reload()
    expect(page.locator("#caveats")).to_have_text("1 edit below is not saved.")
    expect(page.get_by_label("Your wording")).to_have_value("The soup was *cold* today.")
    page.get_by_label("Your wording").fill("Our soup was cold today.")
    press(page, "rewrite", "Save")
    expect(page.locator("#result")).to_have_value("- Our **soup** was cold today.\n")


def test_doubted_rewrites_need_reading_and_accepted_ones_train_a_model(page, cli, tmp_path):
    message, formula = f"{SOUP} We left early.", "=SUM(the room), it was poor."
    rewritten(page, lines(message, VIEW, ROOM, "All was well."))
    expect(page.locator("#caveats")).to_have_text("2 sentences need reading, below.")
    expect(page.locator("#pairs")).to_be_disabled()
    page.get_by_label("Show only what needs reading").check()
    expect(page.locator("#rewrite li:visible .reason")).to_have_text(
        [f"Needs reading: {Kind.CHANGED.value}.", "Left as it is: the model made no change."]
    )
    page.get_by_label("Show only what needs reading").uncheck()
    edit(page, 2, formula)
    expect(page.locator("#pair-count")).to_contain_text("1 rewrite ")
    page.click("#accept-all")
    pairs = download(page, "rewrite", "Download pairs")
    pairs.save_as(path := tmp_path / pairs.suggested_filename)
    rows = ["source,target", f"{message},{kinder(message)}", f'{ROOM},"\'{formula}"']
    assert path.read_text().splitlines() == rows
    item(page, 1).get_by_role("button", name="Accept").click()
    expect(page.locator("#caveats")).to_have_text("1 sentence needs reading, below.")
    assert cli("train", path, "-o", tmp_path / "m", "--sides=blunt,kind").status == 0
    assert penblend.load(tmp_path / "m").styles == ["blunt", "kind"]
    assert f'"{formula}"' in (tmp_path / "m" / "examples.json").read_text()


def test_the_sides_of_pairs_take_two_different_names(server):
    pairs = [(text, kinder(text)) for text in TABLES]
    assert penblend.train(pairs, sides=["blunt", "kind"]).styles == ["blunt", "kind"]
    for sides in "blunt", "a,b,c", "kind, Kind", "kind,":
        with pytest.raises(penblend.PenblendError, match="two different names"):
            penblend.train(pairs, sides=sides)
    with pytest.warns(penblend.PenblendWarning, match="sides are ignored"):
        assert penblend.train(TABLES, sides="blunt,kind").styles == ["text"]


def test_a_word_file_comes_back_plain_or_with_tracked_changes(page):
    document = docx.Document()
    document.add_heading("An awful night")
    document.add_paragraph("The soup was ").add_run("awful").bold = True
    for text in "", ROOM, VIEW:
        document.add_paragraph(text)
    document.save(content := io.BytesIO())
    choose_file(page, "a.docx", content.getvalue())
    expect(page.locator("#word-note")).to_contain_text("not shown: headings")
    finish(page, "rewrite", "Rewrite")
    item(page, 2).get_by_label("Keep the original").check()
    edit(page, 1, "Our room was cold today.")
    wanted = ["The soup was poor", "", "Our room was cold today.", VIEW]
    expect(page.locator("#result")).to_have_value(lines(*wanted, ""))
    paragraphs = docx.Document(io.BytesIO(downloaded(page, "rewrite"))).paragraphs
    assert [paragraph.text for paragraph in paragraphs] == ["An awful night", *wanted]
    assert [run.text for run in paragraphs[1].runs if run.bold] == ["poor"]
    page.reload()
    tracked = downloaded(page, "rewrite", "Download with tracked changes")
    root = docx.Document(io.BytesIO(tracked)).element
    assert root.xpath("//w:del//w:delText/text()") == ["awful", "The", "awful"]
    assert root.xpath("//w:ins//w:t/text()") == ["poor", "Our", "cold"]
    expect(page.locator("#source")).not_to_be_editable()
    press(page, "rewrite", "Close the file")
    expect(page.locator("#source")).to_be_editable()


def test_an_instruction_goes_with_the_style_and_copy_says_that_it_worked(page, monkeypatch):
    told, outcomes = [], Rewriting.outcomes
    monkeypatch.setattr(
        Rewriting, "outcomes", lambda *a: told.append(a[0].request.options.also) or outcomes(*a)
    )
    page.get_by_label("Also", exact=True).fill("shorter")
    rewritten(page, SOUP)
    assert told == ["shorter"]
    press(page, "rewrite", "Copy")
    expect(page.locator("#rewrite .copied")).to_have_text("Copied.")
