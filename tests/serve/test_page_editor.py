"""The page's editor, on a chat model whose replies and delays the tests decide."""

import asyncio
import io
import math
import re
import threading
import time

import docx
import pytest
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
from mock_chat import chatting
from playwright.sync_api import expect
from scripted_chat import scripted, use_opinions, use_word_models
from servers import serving_here

import penblend
from penblend.api.model import Placement
from penblend.checks.models import CheckingModels
from penblend.checks.verifier import Opinion
from penblend.inference.server import ServerBackend
from penblend.pretrained.prompts import PROOFREADING
from penblend.rewriting.pipeline import Rewriting
from penblend.serve.served import Served
from penblend.serve.worker import Worker
from penblend.text.faults import Kind

SOUP, ROOM, VIEW = (f"The {thing} was awful today." for thing in ("soup", "room", "view"))
TABLES = [
    f"The soup was awful at table {n}, where we sat and waited for most of the evening."
    for n in range(8)
]
PROOFREAD = "correct English: only proofread"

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
    with pytest.MonkeyPatch.context() as patch:
        use_word_models(patch)
        use_opinions(patch, opinion)
        patch.setattr(CheckingModels, "corrected", lambda models, protected, source, reply: reply)
        model = penblend.train([], describe={"gentle": "gentle", "kind": "kind"})
        with serving_here(Served(model)) as running:
            running.backend = scripted(model, Chat())
            yield running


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
    tab.evaluate("sessionStorage.clear(), localStorage.clear()")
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
    tracked = download(page, "rewrite", "Download with tracked changes")
    assert tracked.suggested_filename == "rewritten-tracked-a.docx"
    assert download(page, "rewrite").suggested_filename == "rewritten-a.docx"
    root = docx.Document(str(tracked.path())).element
    assert root.xpath("//w:del//w:delText/text()") == ["awful", "The", "awful"]
    assert root.xpath("//w:ins//w:t/text()") == ["poor", "Our", "cold"]
    expect(page.locator("#source")).not_to_be_editable()
    press(page, "rewrite", "Close the file")
    expect(page.locator("#source")).to_be_editable()


def test_an_instruction_goes_with_the_style_and_copy_says_that_it_worked(page, monkeypatch):
    told, outcomes = [], Rewriting.outcomes
    monkeypatch.setattr(
        Rewriting,
        "outcomes",
        lambda *a, **k: told.append(a[0].request.options.also) or outcomes(*a, **k),
    )
    page.get_by_label("Also", exact=True).fill("shorter")
    rewritten(page, SOUP)
    assert told == ["shorter"]
    press(page, "rewrite", "Copy")
    expect(page.locator("#rewrite .copy ~ .outcome")).to_have_text("Copied.")


OWN = "Our meal left much to be desired."


@pytest.mark.parametrize(
    ("before", "after", "place"),
    [
        (lines(ROOM, "The suop was awful today."), lines(ROOM, SOUP), 1),
        (lines(ROOM, f"{SOUP} We left."), lines("It was awful.", SOUP, "We left.", ROOM), 1),
        (lines("We left.", SOUP), f"We left. {SOUP}", 0),
    ],
    ids=["mended", "split and moved", "joined"],
)
def test_an_edit_is_still_offered_when_its_source_changes(page, before, after, place):
    rewritten(page, before)
    edit(page, 1, OWN)
    expect(page.locator("#result")).to_have_value(re.compile(OWN))
    for text in after, after.replace("today", "today too"):
        assert rewritten(page, text) == kinder(text)
        expect(page.locator("#caveats")).to_contain_text("is offered below")
    expect(page.locator("#rewrite li", has_text="Your edit")).to_have_count(1)
    item(page, place).get_by_label("Your edit").check()
    assert page.input_value("#result").split("\n")[place] == OWN
    expect(page.locator("#caveats")).not_to_contain_text("earlier")


def test_an_edit_whose_sentence_is_gone_is_announced_and_comes_back_with_it(page):
    other = "Nobody liked that awful music."
    rewritten(page, SOUP)
    press(page, "rewrite", "Edit")
    page.get_by_label("Your wording").fill(OWN)  # and it is never saved
    rewritten(page, other)
    expect(page.locator("#caveats")).to_contain_text(f"its sentence is gone: {OWN}")
    rewritten(page, other)
    expect(page.locator("#caveats")).to_be_empty()
    rewritten(page, lines(other, SOUP.replace("soup", "stew")))
    item(page, 1).get_by_label("Your edit").check()
    expect(page.locator("#result")).to_have_value(lines(kinder(other), OWN))


def test_the_page_asks_before_it_loses_an_edit_that_was_not_taken(page):
    asks = "!dispatchEvent(new Event('beforeunload', { cancelable: true }))"
    rewritten(page, SOUP)
    assert not page.evaluate(asks)
    edit(page, 0, OWN)
    expect(page.locator("#result")).to_have_value(OWN)
    assert page.evaluate(asks)
    download(page, "rewrite")
    assert not page.evaluate(asks)


def test_each_line_has_its_reason_and_accepting_by_keyboard_goes_down_the_list(page):
    text = f"# Awful\n\n{SOUP}\n\n{VIEW}\n\nAnna\n"
    choose_file(page, "a.md", text.encode())
    expect(page.locator("#file-name")).to_have_text("a.md")
    finish(page, "rewrite", "Rewrite")
    expect(page.locator("#rewrite .reason")).to_contain_text(
        ["Rewritten: the checks found no fault.", "Needs reading: the rewrite", "Left as it is: "]
    )
    expect(page.locator("#untried")).to_have_text("Left as they are: headings.")
    item(page, 0).get_by_role("button", name="Accept").press("Enter")
    expect(item(page, 1).get_by_role("button", name="Accept")).to_be_focused()


def test_an_error_goes_with_its_cause(page):
    problem = page.locator("#rewrite .problem")
    rewritten(page, "")
    expect(problem).to_have_text("There is no sentence to rewrite.")
    page.fill("#source", SOUP)
    expect(problem).to_be_empty()
    page.route("**/generate", lambda route: route.abort(), times=1)
    finish(page, "write", "Write")
    expect(page.locator("#write .problem")).to_contain_text("does not answer")
    finish(page, "rewrite", "Rewrite")
    expect(page.locator("#write .problem")).to_be_empty()


def test_a_refused_copy_is_reported_beside_its_button_until_a_download_works(page):
    rewritten(page, SOUP)
    page.evaluate("() => void (navigator.clipboard.writeText = () => Promise.reject())")
    press(page, "rewrite", "Copy")
    sign = page.locator("#rewrite .copy ~ .outcome")
    expect(sign).to_contain_text("does not let this page copy")
    expect(sign).to_be_in_viewport()
    download(page, "rewrite")
    expect(sign).to_be_empty()


@pytest.fixture
def batches(page):
    """It lists the page's requests for sentences, which `answer` then answers with five each."""
    routes = []
    page.route("**/generate", lambda route: routes.append(route))
    yield routes
    page.unroute("**/generate")


def answer(page, batches, number):
    texts = [f"Sentence {n}." for n in range(5 * number, 5 * number + 5)]
    while len(batches) <= number:
        page.wait_for_timeout(10)
    batches[number].fulfill(json={"samples": [{"text": text} for text in texts]})
    expect(page.locator("#write .answer li")).to_have_count(5 * number + 5)
    return texts


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_each_press_counts_while_sentences_arrive_and_however_quick(page, batches):
    kept = page.locator("#kept li span")
    page.get_by_label("How many").fill("15")
    press(page, "write", "Write")
    texts = answer(page, batches, 0)

    def hold_through_a_batch(button, number):
        button.hover()
        page.mouse.down()
        answer(page, batches, number)
        page.mouse.up()

    def press_quickly(buttons):
        buttons[-1].scroll_into_view_if_needed()
        for count, place in enumerate(list(map(centre, buttons)), 1):
            page.mouse.move(*place)
            page.mouse.down(click_count=count)
            page.mouse.up(click_count=count)

    hold_through_a_batch(page.locator("#written li button").first, 1)
    press_quickly(page.locator("#written li button").all()[1:5])
    expect(kept).to_have_text(texts)
    hold_through_a_batch(page.locator("#kept li button").first, 2)
    press_quickly(page.locator("#kept li button").all()[1:4])
    expect(kept).to_have_text(texts[4:])
    press_quickly([page.locator("#undo")] * 4)
    expect(kept).to_have_text(texts)


def test_keep_and_remove_by_keyboard_move_to_the_next_row(page, batches):
    press(page, "write", "Write")
    texts, focused = answer(page, batches, 0), page.locator("li:has(:focus)")
    page.locator("#written li button").first.focus()
    for text in texts[1:]:
        page.keyboard.press("Enter")
        expect(focused).to_have_text(f"{text}Keep")
    page.keyboard.press("Enter")
    expect(page.locator("#kept .copy")).to_be_focused()
    page.locator("#kept li button").nth(3).focus()
    for place in 4, 2:
        page.keyboard.press("Space")
        expect(focused).to_have_text(f"{texts[place]}Remove")


def test_the_kept_list_is_there_in_the_next_tab_and_can_be_cleared(page, batches, server):
    press(page, "write", "Write")
    texts, kept = answer(page, batches, 0), page.locator("#kept li span")
    press(page, "write", "Keep all")
    with page.context.new_page() as other:
        other.goto(server.url)
        expect(other.locator("#kept li span")).to_have_text(texts)
        press(other, "write", "Remove")
    expect(kept).to_have_text(texts[1:])
    press(page, "write", "Clear")
    assert page.evaluate("localStorage.length") == 0 and not kept.count()
    page.evaluate("() => void (Storage.prototype.setItem = () => JSON.parse('full'))")
    press(page, "write", "Undo Remove")
    expect(kept).to_have_text(texts[1:])
    expect(page.locator("#unstored")).to_be_visible()


def test_a_model_with_a_chat_model_takes_a_description_too(page, server):
    expect(page.get_by_label("Describe the style")).to_be_hidden()
    page.get_by_label("Into").select_option(label="a style that I describe")
    page.get_by_label("Describe the style").fill("a pirate's voice")
    assert rewritten(page, SOUP) == kinder(SOUP)
    assert "a pirate's voice" in server.backend.chats[-1].messages[-1].content


@pytest.mark.usefixtures("server")  # for its stand-ins
def test_with_no_model_the_page_takes_a_description(browser):
    released = threading.Event()
    with chatting(lambda text, *_: released.wait(30) and kinder(text)) as chat:
        served = Served.with_no_model(None, Placement("cpu", chat.url))
        with serving_here(served) as server, opened(browser, server) as page:
            expect(page.locator("section:visible h2")).to_have_text(["Rewrite"])
            expect(page.locator("#to option")).to_have_text(["a style that I describe", PROOFREAD])
            rewritten(page, SOUP)
            expect(page.locator("#rewrite .problem")).to_contain_text("Describe the style in")
            page.get_by_label("Describe the style").fill("gentle words")
            page.get_by_label("Also", exact=True).fill("shorter")
            page.clock.install()
            press(page, "rewrite", "Rewrite")
            page.clock.fast_forward(20_000)
            expect(page.locator("#rewrite .waiting")).to_contain_text("over a minute to load")
            released.set()
            expect(page.locator("#result")).to_have_value(kinder(SOUP))
            expect(page.locator("#rewrite .waiting")).to_be_hidden()
            user = chat.requests[0]["messages"][-1]["content"]
            assert "gentle words" in user and "(shorter)" in user
            edit(page, 0, OWN)
            expect(page.locator("#result")).to_have_value(OWN)
            page.get_by_label("Describe the style").fill("very gentle words")
            expect(page.locator("#caveats")).to_contain_text("the settings have changed")
            assert rewritten(page, SOUP) == kinder(SOUP)
            expect(item(page, 0)).to_contain_text("Your edit")
            page.get_by_label("Into").select_option(label=PROOFREAD)
            expect(page.get_by_label("Describe the style")).to_be_hidden()
            assert rewritten(page, ROOM) == kinder(ROOM)
            assert "gentle" not in str(chat.requests[-1]["messages"])


def test_proofreading_takes_the_place_of_the_style_the_strength_and_the_instruction(page, server):
    server.backend.answer = lambda text, _: text.replace("teh", "the")
    page.get_by_label("Also", exact=True).fill("shorter")
    page.locator("#strength").press("Home")
    page.get_by_label("Into").select_option(label=PROOFREAD)
    expect(page.locator("#options label:visible")).to_have_text(
        ["Into", "Terms to keep", "Glossary"]
    )
    assert rewritten(page, lines("We ate teh soup.", ROOM)) == lines("We ate the soup.", ROOM)
    assert server.backend.chats[-1].messages[0].content.startswith(PROOFREADING.instruction)
    expect(item(page, 1)).to_contain_text("Left as it is: no error was found.")
    press(page, "rewrite", "Accept")
    assert download(page, "rewrite", "Download pairs").suggested_filename == "pairs.csv"
    page.reload()
    expect(page.locator("#to option:checked")).to_have_text(PROOFREAD)
    expect(page.locator("#caveats")).to_be_empty()


def test_proofreading_reads_a_files_headings_and_cells(page, server):
    server.backend.answer = lambda text, _: text.replace("teh", "the")
    page.get_by_label("Into").select_option(label=PROOFREAD)
    draft = "# On teh menu\n\n| Dish |\n|---|\n| Soup of teh day |\n"
    choose_file(page, "a.md", draft.encode())
    expect(page.locator("#file-name")).to_have_text("a.md")
    finish(page, "rewrite", "Rewrite")
    assert page.input_value("#result") == draft.replace("teh", "the")
    (document := docx.Document()).add_heading("On teh menu")
    document.add_paragraph("We ate teh soup.")
    document.save(content := io.BytesIO())
    choose_file(page, "a.docx", content.getvalue())
    expect(page.locator("#file-name")).to_have_text("a.docx")
    finish(page, "rewrite", "Rewrite")
    saved = docx.Document(io.BytesIO(downloaded(page, "rewrite")))
    assert [paragraph.text for paragraph in saved.paragraphs] == ["On the menu", "We ate the soup."]


def test_a_glossary_is_typed_or_pasted_and_is_never_a_path(page, tmp_path):
    rows = lines("Term\tInstead", "soup, broth", "", "room\tsuite, upstairs\t", '"awful, awful"')
    page.get_by_label("Glossary").fill(rows)
    result = rewritten(page, lines(SOUP, ROOM, kept := "The term was awful, awful today."))
    assert result == lines("The broth was poor today.", "The suite, upstairs was poor today.", kept)
    page.reload()
    expect(page.get_by_label("Glossary")).to_have_value(rows)
    (path := tmp_path / "terms.csv").write_text("term,instead\nsoup,broth\n")
    page.get_by_label("Glossary").fill(str(path))
    assert rewritten(page, SOUP) == kinder(SOUP)
    for rows, cause in [("a, b, c", "two cells"), ("a, b\na, c", "two rows"), (", b", "no term")]:
        page.get_by_label("Glossary").fill(rows)
        finish(page, "rewrite", "Rewrite")
        expect(page.locator("#rewrite .problem")).to_contain_text(cause)


def test_a_documents_terms_stay_and_lines_that_stand_alone_have_none(page, server):
    server.backend.answer = lambda text, _: kinder(text).replace("soup", "broth")
    assert rewritten(page, lines(*TABLES[:3])).count("broth") == 3
    assert "broth" not in rewritten(page, "\n\n".join(TABLES[3:6]))
    expect(item(page, 0)).to_contain_text(Kind.LOST_TERM.value)
    choose_file(page, "a.md", "".join(f"- {table}\n" for table in TABLES[:3]).encode())
    expect(page.locator("#file-name")).to_have_text("a.md")
    finish(page, "rewrite", "Rewrite")
    expect(page.locator("#rewrite .reason")).to_contain_text([Kind.LOST_TERM.value] * 3)


@pytest.mark.parametrize("names", [["casual", "formal"], ["formal"]], ids=["two", "lone"])
def test_a_default_model_has_a_map_of_its_voices_and_no_walk(browser, page, names):
    expect(page.locator("#map")).to_be_hidden()  # since descriptions have no voice
    things = "invoice", "parcel", "meeting", "report", "key", "van"
    forms = {
        "formal": "We regret that the {} has been delayed.",
        "casual": "lol the {} is late, sry",
    }
    texts, styles = zip(*((forms[n].format(t), n) for n in names for t in things), strict=True)
    model = penblend.train(texts, styles=styles, describe={"bold": "bold"})
    source, formal = "ugh the bus is late lol", "We regret that the bus has been delayed."
    scripted(model, lambda *_: formal)
    with serving_here(Served(model)) as server, opened(browser, server) as page:
        rings = page.locator(".ring text")
        expect(rings).to_have_text([*names, "(other)"][:2], timeout=60_000)
        expect(page.locator("#walk")).to_be_hidden()
        expect(page.locator("#walk-key")).to_be_hidden()
        page.get_by_label("Into").select_option("formal")
        rewritten(page, source)
        expect(page.locator(".point title")).to_have_text([source, formal])
        own = page.locator(".ring", has_text="formal").locator("polygon")
        other = page.locator(".ring", has_not_text="formal").locator("polygon")
        apart = math.dist(centre(own), centre(other))
        assert apart > own.bounding_box()["width"]
        before, after = (math.dist(centre(d), centre(own)) for d in page.locator(".point").all())
        assert after < apart / 2 < before


def test_a_start_and_a_topic_reach_the_chat_model(page, server):
    endings = iter(["was hot.", "came with bread.", "tastes of leeks.", "needs salt."] * 20)
    with (
        chatting(lambda *_: f"Our soup {next(endings)}") as chat,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setattr(server.backend, "sample", ServerBackend(chat.url).sample)
        page.get_by_label("Start with").fill("Our soup")
        page.get_by_label("Topic").fill("lunch")
        page.get_by_label("How many").fill("2")
        finish(page, "write", "Write")
    expect(page.locator("#write .answer li")).to_contain_text(["Our soup"] * 2)
    asked = chat.requests[0]["messages"][-1]["content"]
    assert '"lunch"' in asked and '"Our soup"' in asked
