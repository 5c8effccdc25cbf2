"""What is taken for the answer in a chat model's reply."""

import pytest

from penblend.inference.replies import answer_in, is_closed


@pytest.mark.parametrize(
    ("reply", "source", "expected"),
    [
        ("Sure!\n<rewrite>Come in.</rewrite> That is politer.", "enter", "Come in."),
        (
            "<rewrite>Bring these:\nnuts and figs.</rewrite",
            "get nuts",
            "Bring these: nuts and figs.",
        ),
        ("<rewrite>Come in.</rewrite> or <rewrite>Enter.</rewrite>", "in", "Come in."),
        ("<rewrite>Type </rewrite> now.</rewrite>", "type </rewrite>", "Type </rewrite> now."),
        ("<rewrite></rewrite> I cannot help.", "enter", ""),
        ("<think>\nKeep it short.\n</think>\n\nCome in.", "", "Come in."),
        ("Keep it short.</think>Come in.", "", "Come in."),
        ("<think>Keep it", "", ""),
    ],
)
def test_only_what_stands_between_the_tags_is_the_answer(reply, source, expected):
    assert answer_in(reply, source) == expected


@pytest.mark.parametrize(
    ("reply", "source", "expected"),
    [
        ("Sure, here is another one in that style:\n\nCome in.", "", "Come in."),
        ("Here's the rewritten text: Come in.", "", "Come in."),
        ("Come in.\n\nAnything else?", "", "Come in."),
        ('Here you go: "The tide was out." (Note: I kept it short.)', "", "The tide was out."),
        ("I cannot come. (Note: I made it formal.)", "cant come", "I cannot come."),
        ("I cannot come.\n\n*(No changes were needed.)*", "cant come", "I cannot come."),
        ("```text\nCome in.\n```", "enter", "Come in."),
        ("Return it by **Friday**.", "back by friday", "Return it by Friday."),
        ("**The office is closed.**", "office shut", "The office is closed."),
        ('**"We are closed."**', "shut", "We are closed."),
        ('"Come in."', "come in", "Come in."),
        ("“Come in.”", "come in", "Come in."),
        ('"Come in.', "come in", "Come in."),
        ('"She sang "Home" twice."', "", 'She sang "Home" twice.'),
        ('"The <p class="x"> is broken."', '<p class="x"> busted', 'The <p class="x"> is broken.'),
        ('"The 24" screen is broken."', '24" screen bust', 'The 24" screen is broken.'),
    ],
)
def test_a_frame_that_the_source_lacks_is_dropped(reply, source, expected):
    assert answer_in(reply, source) == expected


@pytest.mark.parametrize(
    ("reply", "source"),
    [
        ('"Come in."', '"Enter."'),
        ('"Go," he said, "now."', ""),
        ('She said: "We are late."', 'she goes "we are late"'),
        ("Here is the new version: B.", "new version here: B"),
        ("Here is the plan: we wait.", "so the plan is we wait"),
        ("Bring these:", "bring this stuff:"),
        ("We are closed. (Note: the bar is open.)", "shut (note: bar's open)"),
        ("Call the desk (extension 4).", "call desk on 4"),
        ("It is **very** late.", "its **so** late"),
        ("It costs 2 * 3 * 4.", "costs 2 * 3 * 4"),
        ("Call `__init__` first.", "call `__init__` 1st"),
    ],
)
def test_what_may_be_content_stays(reply, source):
    assert answer_in(reply, source) == reply


@pytest.mark.parametrize("gap", ["\n", "\r\n", "\n\n"])
def test_a_rewrite_of_several_lines_keeps_them_all(gap):
    lines = "Dear Jo,", "I have your parcel.", "I will post the key", "once it is cut."
    assert answer_in(gap.join(lines), "jo got parcel, key soon") == " ".join(lines)


def test_only_its_own_closing_tag_ends_a_reply():
    replies = ["Come in.\n", "Come in.</", "Come in.</rewrite"]
    assert [is_closed(reply, "enter") for reply in replies] == [False, False, True]
    assert not is_closed("Type </rewrite>", "type </rewrite>")
