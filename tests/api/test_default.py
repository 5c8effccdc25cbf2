"""What `train` makes with no flags, and what the chat model is then told and shown."""

import json
import logging
from random import Random
from types import SimpleNamespace

import pytest
from mock_chat import chatting, told
from scripted_chat import contents, scripted, use_word_models
from toy import POLITE, REQUESTS, SMALLEST_CHAT, complaints, reviews, write_csv

import penblend
from penblend import PenblendError, PenblendWarning
from penblend.api.registry import plan_of
from penblend.checks.sentence_encoder import SentenceEncoder
from penblend.corpus.corpus import Corpus
from penblend.inference import downloads
from penblend.pretrained.common_edits import common_edit
from penblend.pretrained.finishing import Finishing
from penblend.pretrained.instructions import instruction_for
from penblend.pretrained.synthetic_pairs import teachable
from penblend.text.folding import natural

LINES, PLAINLY = [new for _, new in POLITE], {new: old for old, new in POLITE}


@pytest.mark.parametrize(
    ("corpus", "recipe", "base"),
    [
        (Corpus({}).described({"warm": "warm and brief"}), "prompted", None),
        (Corpus.of_rows(REQUESTS), "prompted", None),
        (Corpus.of_pairs(POLITE), "prompted", None),
        (Corpus.of_rows(reviews(600)), "fluent", downloads.STYLED_BASE),
        (
            Corpus.of_pairs((f"a {n}", f"b {n}") for n in range(1000)),
            "fluent",
            downloads.PAIRED_BASE,
        ),
    ],
)
def test_the_default_suits_the_data_and_pins_its_models(corpus, recipe, base):
    plan = plan_of(None, {}, None, None, corpus)
    assert (plan.recipe, plan.base and plan.base.name) == (recipe, base)
    assert plan.chat_model.name == "HuggingFaceTB/SmolLM3-3B"
    assert all(len(model.revision) == 40 for model in (plan.chat_model, plan.base) if model)


def test_a_description_alone_makes_a_model_that_writes_and_rewrites_on_a_server(cli, tmp_path):
    folder = tmp_path / "m"
    outcome = cli("train", "-o", folder, "--describe", "kind=kind words")
    assert outcome.status == 0 and "Recipe prompted" in outcome.err
    config = json.loads((folder / "config.json").read_text())
    settings = config["settings"]
    assert set(config["revisions"]) == {
        config["teacher"],
        settings["encoder"],
        settings["entailment"],
        settings["name_finder"],
    }

    def answer(text, instruction, seed):
        return "Please go home." if text == "Go home." else f"Please fetch box {seed}."

    with chatting(answer) as server:
        assert cli("rewrite", folder, "--server", server.url, "Go home.").lines == [
            "Please go home."
        ]
        flags = "--server", server.url, "--about=boxes", "--start=Please"
        lines = cli("generate", folder, "-n", 3, "--seed=0", *flags).lines
        assert "Beam search" in cli("generate", folder, "--beam=2", *flags).err
    assert len(set(lines)) == 3 and all(line.startswith("Please fetch box") for line in lines)
    assert all("kind words" in told(request["messages"]) for request in server.requests)
    assert "boxes" in server.requests[-1]["messages"][-1]["content"]


def test_a_one_off_job_takes_no_model(cli, tmp_path, model_folder, monkeypatch):
    use_word_models(monkeypatch)
    (examples := tmp_path / "lines.txt").write_text("\n".join(LINES))
    with chatting(lambda text, *_: PLAINLY.get(text, f"Please {text.lower()}")) as server:
        described = cli("rewrite", "--as", "kind words", "--server", server.url, "Go.", "Stay.")
        assert described.lines == ["Please go.", "Please stay."]
        assert "kind words" in told(server.requests[-1]["messages"])
        shown = cli("rewrite", "--like", examples, "--server", server.url, stdin="Go.\n")
        assert shown.lines == ["Please go."]
        sent = {message["content"] for message in server.requests[-1]["messages"]}
        assert {f"<rewrite>\n{line}\n</rewrite>" for line in LINES} <= sent
    assert "take no model" in cli("rewrite", model_folder, "--as=kind", "Go.").err
    assert "--as DESCRIPTION" in cli("rewrite").err
    assert list(tmp_path.iterdir()) == [examples]


def test_lines_become_pairs_once_and_a_paraphrase_is_shown_none_of_them(monkeypatch):
    use_word_models(monkeypatch)
    model = penblend.train(LINES, describe={"text": "polite"})
    backend = scripted(model, lambda text, _: PLAINLY.get(text, "Please be quiet."))
    assert [model.rewrite("Be quiet.")[0].text for _ in "12"] == ["Please be quiet."] * 2
    assert len(backend.chats) == len(LINES) + 2
    instruction, *shown, last = contents(backend.chats[-1])
    assert "polite" in instruction and last == 'Rewrite in polite:\n"Be quiet."'
    turns = set(zip(shown[::2], shown[1::2], strict=True))
    assert turns == {(f'Rewrite:\n"{old}"', new) for old, new in POLITE}
    model.rewrite("Be quiet.", paraphrase=True)
    assert LINES[0] not in contents(backend.chats[-1])


def test_a_paragraph_is_rewritten_whole_and_a_long_text_by_sentences(monkeypatch):
    use_word_models(monkeypatch)
    model = penblend.train([], describe={"loud": "loud"})
    backend = scripted(model, lambda text, _: text.replace(" ", " so ", 1))
    short, long = " ".join(complaints(4)), " ".join(complaints(30)[4:])
    assert {result.status for result in model.rewrite([short, long])} == {"rewritten"}
    assert {chat.source.text for chat in backend.chats} == {short, *complaints(30)[4:]}
    assert {len(chat.messages) for chat in backend.chats} == {14}  # six stock pairs


@pytest.mark.parametrize("is_recast", [False, True])
def test_a_paragraph_is_whole_only_where_the_pairs_recast_theirs(is_recast, monkeypatch):
    use_word_models(monkeypatch)
    model = penblend.train([(t, "Sadly so." if is_recast else f"Sadly {t}") for t in complaints(9)])
    backend = scripted(model, lambda text, _: text.replace(" ", " so ", 1))
    short, long = complaints(2), complaints(14)[2:]
    model.rewrite([" ".join(short), " ".join(long)])
    pieces = [" ".join(long)] if is_recast else long
    assert {chat.source.text for chat in backend.chats} == {" ".join(short), *pieces}


def test_a_tone_is_shown_as_its_own_courtesies_around_plain_statements(tmp_path):
    replies = [f"Hey there – {line.lower()} Let us know if that helps." for line in LINES]
    replies += ["Hi Ryan, thanks for reaching out. It is on its way. Track it here: [link]"]
    (path := tmp_path / "replies.txt").write_text("\n".join(replies))
    model = penblend.train(path)
    reply = "Hey there! Please restart the app. Let us know if you need anything else from us."
    backend = scripted(model, lambda *_: f"h{reply[1:]} A refund is on its way.")
    (result,) = model.rewrite("Restart the app.")
    assert (result.text, result.status) == (reply, "rewritten")
    (chat,) = backend.chats
    instruction, *turns = contents(chat)
    assert replies[0] in instruction and "[link]" not in instruction
    shown = " ".join(turns)
    assert "Hey there – please return the form by 3 May. Let us know if that helps." in shown
    assert not any(fact in shown for fact in [*map(str.lower, LINES), "Ryan", "[link]"])


def test_long_messages_with_no_courtesies_are_shown_sentence_by_sentence(monkeypatch):
    use_word_models(monkeypatch)
    model = penblend.train([" ".join(LINES[n:] + LINES + LINES[:n]) for n in range(len(LINES))])
    backend = scripted(model, lambda text, _: PLAINLY.get(text, "Please be quiet."))
    model.rewrite("Be quiet.")
    assert set(contents(backend.chats[-1])[2::2]) == set(LINES)


def test_lines_of_another_language_are_quoted_and_never_put_into_english(monkeypatch):
    use_word_models(monkeypatch)
    lines = [f"Hätten Sie wohl die Güte, mir {n} Äpfel zu bringen?" for n in range(2, 8)]
    model = penblend.train(lines)
    backend = scripted(model, lambda *_: "Hätten Sie wohl die Güte, die Tür zu schließen?")
    model.rewrite("Machst du bitte die Tür zu?")
    (chat,) = backend.chats
    assert lines[0] in contents(chat)[0] and len(chat.messages) == 2


def test_the_teacher_gets_plain_lines_first_and_none_with_a_stray_quotation_mark():
    lines = ["Give me thy hand, And let us go.", '"I shall never forget it.', "No."]
    assert teachable(lines) == ["I shall never forget it.", "No.", lines[0]]
    assert "No." not in teachable([*lines, *complaints(30)])


MOVED = [("The dog bit the man", "the man was bitten by The dog")] * 9
MOVED += [("Al joined Acme Inc.", "Acme Inc. was joined by Al")]


@pytest.mark.parametrize(
    ("pairs", "source", "reply", "finished"),
    [
        ([], "Go home.", '“Go home," he said.', "Go home, he said."),
        ([], "“Go home.", "“Get thee home.", "“Get thee home."),
        ([], "Say “go”.", "Say “leave”.", "Say “leave”."),
        ([], "“Go,” he said.", '"Leave," he said.', "“Leave,” he said."),
        ([], "It’s late.", "It's very late.", "It’s very late."),
        ([("He said, “Go.”", "He said, Go.")] * 3, "Say, “No.”", "Say, “Nay.”", "Say, Nay."),
        ([("He said, “Go.”", "He said, Go.")] * 2, "Say, “No.”", "Say, “Nay.”", "Say, “Nay.”"),
        ([("weißt du", "wissen Sie")] * 3, "hinter dir,", "hinter Ihnen.", "hinter Ihnen,"),
        ([("u ok", "Are you well?")] * 3, "iphone died", "iPhone died.", "iPhone died."),
        ([("u ok", "Are you well?")] * 3, "go", "please go.", "Please go."),
        (MOVED, "The cat ate it.", "it was eaten by The cat", "It was eaten by the cat."),
        (MOVED, "Ann saw The Who.", "The Who were seen by Ann", "The Who were seen by Ann."),
        (MOVED, "The man saw The Who", "The man sees The Who", "The man sees The Who"),
        (MOVED, "A is cheaper.", "Option A is cheaper.", "Option A is cheaper."),
        (MOVED, "A cat ate it.", "it was eaten by A cat", "It was eaten by a cat."),
        (MOVED, "the cat ate it", "it was eaten by the cat", "it was eaten by the cat"),
        ([("Are you well?", "u ok")] * 3, "Thank you.", "thx", "thx"),
    ],
)
def test_a_rewrite_is_finished_as_its_source_and_its_pairs_are(pairs, source, reply, finished):
    assert Finishing.of(pairs)(source, reply) == finished


def test_another_language_gets_multilingual_checks_or_a_word_before_training():
    german = Corpus.of_pairs(
        (f"Hast du {n} Äpfel für mich?", f"Haben Sie {n} Äpfel für mich?") for n in range(1000)
    )
    plan = plan_of(None, {}, None, None, german)
    assert (plan.recipe, plan.settings.entailment) == (
        "prompted",
        downloads.MULTILINGUAL_ENTAILMENT,
    )
    assert "cannot be checked" not in plan.summary()
    finnish = Corpus({"text": [f"Ruoka ei ollut eilen kovin hyvää, pöytä {n}." for n in range(5)]})
    assert "cannot be checked" in plan_of(None, {}, None, None, finnish).summary()


def test_a_loose_pair_is_shown_last_and_a_copy_never():
    loose = "Close the gate.", "The weather in Spain is lovely in June."
    model = penblend.train([("Stay.", "Stay."), loose, *POLITE], settings={"shown": 5})
    backend = scripted(model, lambda *_: "Please go.")
    model.rewrite("Go.")
    assert set(contents(backend.chats[0])[2::2]) == set(LINES)


def test_the_instruction_says_what_the_pairs_measurably_do():
    things = [text.split()[-2] for text in complaints(60)]
    simpler = [
        (f"We purchased the {n} {it}.", f"We bought the {n} {it}.") for n, it in enumerate(things)
    ]
    assert instruction_for(simpler) == (
        "Use simpler words. Replace or leave out words such as: purchased."
    )
    assert "formal" in instruction_for([pair[::-1] for pair in simpler])
    assert instruction_for(simpler[:5]) == ""
    texts = complaints(200)
    assert instruction_for(list(zip(texts, Random(0).sample(texts, 200), strict=True))) == ""


def test_a_few_pairs_are_enough_to_recognise_a_common_edit_in_either_direction():
    encode = SentenceEncoder(downloads.pinned(downloads.SENTENCE_ENCODER))
    clean = complaints(8)
    oaths = "Fuck", "Damn it", "You idiots", "Shit"
    rude = [f"{oath}, {text.lower()}" for oath, text in zip(oaths * 2, clean, strict=True)]
    pairs = list(zip(rude, clean, strict=True))
    backward, forward = common_edit(pairs, encode)
    assert "swearing" in forward and backward == "Make it rude."
    assert common_edit([pair[::-1] for pair in pairs], encode) == (forward, backward)
    assert common_edit([(text, f"On Monday, {text}") for text in clean], encode) == ("", "")


def test_examples_lose_the_marks_of_tokenising():
    text = "i do n't pay $ 5 -LRB- or 9 % -RRB- for `` soup '' ."
    assert natural(text, True, True) == 'I don\'t pay $5 (or 9%) for "soup".'


def test_the_smallest_chat_model_rewrites_from_five_pairs_and_writes_from_five_lines(cli, tmp_path):
    pairs = write_csv(tmp_path / "pairs.csv", POLITE, ("source", "target"))
    sources = "Open the window.", "Bring the 3 boxes."
    lines = cli("rewrite", "--like", pairs, "--teacher", SMALLEST_CHAT, *sources).lines
    assert lines == ["Please open the window.", "Please bring the 3 boxes."]

    data, folder = write_csv(tmp_path / "a.csv", REQUESTS), tmp_path / "m"
    cli("train", data, "-o", folder, "--recipe=prompted", "--base", SMALLEST_CHAT)
    samples = penblend.load(folder).generate(8, seed=0)
    assert sum(s.endswith("?") == (s.style == "weather") for s in samples) >= 7, samples
    assert set(samples).isdisjoint(text for text, _ in REQUESTS)
    assert REQUESTS[0][0] in (folder / "examples.json").read_text()
    assert "word for word" in (folder / "README.md").read_text()


def test_what_cannot_be_used_is_refused_or_warned_of(cli, tmp_path):
    few = write_csv(tmp_path / "a.csv", REQUESTS[1:])
    assert "'weather' has 4" in cli("train", few, "-o", tmp_path / "m").err
    with pytest.warns(PenblendWarning, match="descriptions are ignored"):
        penblend.train(
            *zip(*reviews(60), strict=True), recipe="tiny", describe={"negative": "x"}, steps=1
        )
    with pytest.warns(PenblendWarning, match="as --server"):
        penblend.train(LINES, teacher="http://127.0.0.1:9/v1", output=tmp_path / "m")
    assert not any(b"127.0.0.1" in path.read_bytes() for path in (tmp_path / "m").iterdir())
    with pytest.raises(PenblendError, match="--recipe tiny"):
        penblend.train(LINES, settings={"hidden": 48})


def test_a_download_is_announced_and_too_little_memory_or_no_network_names_a_remedy(
    hub, tiny_base, caplog, monkeypatch
):
    files = {path.name: path.read_bytes() for path in tiny_base("llama", lines=True).iterdir()}
    hub.repos["someone/chat"] = {"private": False, "files": files}
    model = penblend.train([], describe={"warm": "warm"}, teacher="someone/chat")
    with monkeypatch.context() as patch, pytest.raises(PenblendError, match="(?s)memory.*--server"):
        patch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=1000))
        patch.setattr("psutil.swap_memory", lambda: SimpleNamespace(free=0))
        model.generate(1)
    repo = hub.repos.pop("someone/chat")
    with pytest.raises(PenblendError, match="--recipe tiny"):
        model.generate(1)
    assert "Downloading" not in caplog.text

    hub.repos["someone/chat"] = repo
    with caplog.at_level(logging.WARNING, "penblend"):
        assert len(model.generate(2, raw=True)) == 2
    assert caplog.text.count("Downloading someone/chat, which is 1 MB.") == 1
