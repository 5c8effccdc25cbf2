"""`fluent` beside its chat model: the teacher's pairs, and who answers which sentence."""

import json
import re
import time
from itertools import cycle

import pytest
from mock_chat import chatting
from scripted_chat import contents, scripted, use_word_models
from servers import serving
from toy import FLUENT, OPPOSITES, complaints, praised, reviews, styles_in

import penblend
from penblend import PenblendError, PenblendWarning
from penblend.pretrained.prompts import PLAIN

TURNED = OPPOSITES | {good: bad for bad, good in OPPOSITES.items()}
ALONE = {"teacher_candidates": 0}  # the student, with no chat model
KNOWN, UNSEEN = reviews(900), complaints(480)[450:]


def toy_teacher(text, instruction, attempt=0):
    if instruction.startswith(PLAIN.instruction):
        return text.replace("seemed", "was").replace("We thought", "We felt")
    return " ".join(TURNED.get(word, word) for word in text.split())


def reverses(old, new):
    return styles_in(old) != styles_in(new)


@pytest.fixture(autouse=True)
def word_models(monkeypatch):
    use_word_models(monkeypatch, reverses)


@pytest.fixture(scope="module")
def llama(tiny_base):
    return tiny_base("llama", copies=True)


def train(base, url, steps=400, settings=None, **options):
    settings = FLUENT | {"taught": 300} | (settings or {})
    options |= {"base": base, "teacher": url, "settings": settings, "steps": steps}
    return penblend.train(*zip(*KNOWN, strict=True), **options)


@pytest.fixture(scope="module")
def folder(llama, tmp_path_factory):
    with chatting(toy_teacher) as teacher, pytest.MonkeyPatch.context() as patch:
        use_word_models(patch, reverses)
        output = tmp_path_factory.mktemp("alone") / "m"
        train(llama, teacher.url, settings=ALONE, output=output)
    return output


def test_one_folder_from_labels_writes_and_its_student_rewrites(folder):
    model = penblend.load(folder)
    results = model.rewrite(UNSEEN, "positive")
    assert sum(r.text == praised(r.source) for r in results) >= 0.6 * len(UNSEEN)
    assert sum(styles_in(r.text) == {"positive"} for r in results) >= 0.9 * len(UNSEEN)
    samples = model.generate(10, style="negative", seed=0)
    assert sum(styles_in(sample) == {"negative"} for sample in samples) >= 8

    config = json.loads((folder / "config.json").read_text())
    assert "claim" in config["free"] and config["held_out"]["rewrite_accuracy"] > 80
    assert [path.name for path in folder.parent.glob("*answers")] == []
    assert not any(b"127.0.0.1" in path.read_bytes() for path in folder.iterdir())


@pytest.mark.filterwarnings("ignore::penblend.PenblendWarning")
def test_by_default_the_teacher_makes_only_examples_and_the_chat_model_rewrites(llama, caplog):
    caplog.set_level("INFO", "penblend")
    with chatting(toy_teacher) as teacher:
        model = train(llama, teacher.url, 200)
    assert len(teacher.requests) == 96
    assert re.findall(r"Asking the teacher: (\d+) of about 96", caplog.text) == [
        "0",
        "16",
        "32",
        "64",
    ]
    backend = scripted(model, lambda text, _: praised(text))
    assert [r.text for r in model.rewrite(UNSEEN, "positive")] == list(map(praised, UNSEEN))
    assert len(backend.chats) == len(UNSEEN)
    instruction, *shown, _ = contents(backend.chats[0])
    assert "positive" in instruction
    assert list(map(styles_in, shown)) == [{"negative"}, {"positive"}] * 10


def test_with_no_chat_model_the_student_blends_and_the_api_gives_choices(folder, cli):
    for blend, style in (
        ("positive=9,negative=1", "positive"),
        ("positive=1,negative=9", "negative"),
    ):
        sources = UNSEEN[:8] if style == "positive" else map(praised, UNSEEN[:8])
        lines = cli("rewrite", folder, "--blend", blend, *sources).lines
        assert sum(styles_in(line) == {style} for line in lines) >= 6
    with serving(folder) as server:
        body = {"texts": UNSEEN[:1], "to": "positive", "n": 2}
        ((first, second),) = (r["choices"] for r in server.call("/rewrite", body)[1]["results"])
    assert 1 > first["score"] >= second["score"] > 0 and first["text"] != second["text"]


def test_a_style_of_wording_is_learned_from_its_lines_said_plainly(llama, tmp_path):
    def plainly(text, *_):
        return text.replace("Our", "The").replace("seemed", "was").replace("!", ".")

    lines, unseen = ([t for t in texts if "seemed" in t] for texts in (dict(KNOWN), UNSEEN))
    with chatting(plainly) as teacher:
        options = {"base": llama, "teacher": teacher.url}
        penblend.train(lines, steps=60, settings=FLUENT, output=tmp_path / "m", **options)
        model = penblend.train(
            lines, steps=150, settings=FLUENT | ALONE | {"taught": 100}, **options
        )
    (style,) = json.loads((tmp_path / "m/examples.json").read_text())["styles"]
    assert len(style["pairs"]) > 20 and all(plainly(new) == old for old, new in style["pairs"])
    assert sum(r.text in unseen for r in model.rewrite(map(plainly, unseen))) >= 0.6 * len(unseen)


@pytest.mark.filterwarnings("ignore::penblend.PenblendWarning")
def test_a_resumed_run_does_not_ask_the_teacher_again(llama, tmp_path):
    def stop(progress):
        if progress.step == 5:
            raise KeyboardInterrupt

    with chatting(toy_teacher) as teacher:
        whole, asked = train(llama, teacher.url, 40), len(teacher.requests)
        teacher.troubles = [None] * 40 + [401] * 4
        with pytest.raises(PenblendError, match="401"):
            train(llama, teacher.url, 40, output=tmp_path / "m")
        assert (tmp_path / ".m.answers").stat().st_mode & 0o777 == 0o600
        teacher.requests, teacher.troubles = [], []
        with pytest.raises(KeyboardInterrupt):
            train(llama, teacher.url, 40, output=tmp_path / "m", on_progress=stop)
        assert len(teacher.requests) == asked - 32  # the first rounds were whole
        resumed = train(llama, teacher.url, 40, output=tmp_path / "m", resume=True)
        assert len(teacher.requests) == asked - 32
    assert resumed.fingerprint == whole.fingerprint
    assert [path.name for path in tmp_path.iterdir()] == ["m"]


@pytest.mark.parametrize("step, error", [(1, ZeroDivisionError), (20, KeyboardInterrupt)])
def test_the_teachers_replies_go_when_no_step_is_left_to_resume(step, error, llama, tmp_path):
    """One run fails before its first checkpoint, and one is stopped after its last."""

    def stop(progress):
        assert (tmp_path / ".m.answers").exists()
        if progress.step == step:
            raise error

    with chatting(toy_teacher) as teacher, pytest.raises(error):
        train(llama, teacher.url, 20, output=tmp_path / "m", on_progress=stop)
    assert not (tmp_path / ".m.answers").exists()


@pytest.mark.parametrize(
    "recipe, paired", [("prompted", True), ("fluent", True), ("fluent", False)]
)
def test_the_checks_of_training_run_on_the_chosen_device(recipe, paired, llama, monkeypatch):
    def refuse(names, device="cpu"):
        raise PenblendError(f"The checks would run on {device}.")

    monkeypatch.setattr("penblend.api.design.chosen_device", lambda name: "meta")
    monkeypatch.setattr("penblend.pretrained.plan.CheckingModels", refuse)
    data = [[(text, praised(text)) for text in UNSEEN]] if paired else zip(*KNOWN, strict=True)
    with chatting(toy_teacher) as teacher, pytest.raises(PenblendError, match="run on meta"):
        url = None if paired else teacher.url
        penblend.train(*data, recipe=recipe, base=llama, teacher=url, steps=1)


def test_a_run_too_short_to_learn_says_so_and_writes_through_the_chat_model(llama, monkeypatch):
    waited, clock = [], time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: clock() + sum(waited))
    with chatting(toy_teacher) as teacher, pytest.warns(PenblendWarning) as said:
        options = {"minutes": 10, "on_progress": lambda _: waited.append(60)}
        model = train(llama, teacher.url, None, **options)
    found = re.search(
        r"ran out after (\d+) of the 60 steps.*--minutes (\d+)", str(said[-1].message)
    )
    assert int(found[1]) <= 11 and 60 <= int(found[2]) <= 130
    lines = cycle(complaints(480))
    backend = scripted(model, lambda *_: f"Sadly, {next(lines).lower()}")
    assert all(text.startswith("Sadly") for text in model.generate(3, style="negative"))
    assert backend.chats and not model._engine.config.student_rewrites


def test_a_run_too_short_for_its_teacher_loads_no_model_and_is_prompted(llama, monkeypatch, caplog):
    caplog.set_level("INFO", "penblend")
    monkeypatch.setattr("penblend.inference.downloads.weight_bytes", lambda model: 6e9)
    monkeypatch.setattr("penblend.inference.downloads.check_memory", lambda model: None)
    monkeypatch.setattr("penblend.inference.loading.open_base", None)
    with pytest.warns(PenblendWarning, match="too short to train a student"):
        model = train(llama, llama, None, {"temperature": 0.3}, minutes=1, device="cpu")
    config = model._engine.config
    assert (config.recipe, config.base, config.settings.candidates) == ("prompted", None, 1)
    assert config.settings.temperature == 0.3 and "Recipe prompted" in caplog.text


def test_a_teacher_with_no_sound_answers_is_warned_of(llama):
    lines = [text for text, _ in KNOWN]
    with (
        chatting(lambda text, *_: text) as teacher,
        pytest.warns(PenblendWarning, match="no sound"),
    ):
        penblend.train(lines, base=llama, teacher=teacher.url, steps=10, settings=FLUENT)


def test_a_student_of_pairs_hands_over_what_it_cannot_do_and_the_chat_model_writes(tiny_base):
    pairs = [(text, praised(text)) for text in complaints(450)]
    model = penblend.train(pairs, base=tiny_base("bart", copies=True), steps=300, settings=FLUENT)
    strange = "Such dreadful zeppelins flew by quickly."
    backend = scripted(model, lambda text, _: praised(text) if text == strange else "Fine day.")
    results = model.rewrite([*UNSEEN, strange])
    assert sum(r.text == praised(r.source) for r in results[:-1]) >= 0.9 * len(UNSEEN)
    assert results[-1].text == praised(strange) and len(backend.chats) < len(UNSEEN) / 3
    assert model.generate(1, style="target") == ["Fine day."]
    model._engine.record(held_out={"rewrite_bleu": 60, "copying_bleu": 64})
    backend = scripted(model, lambda text, _: praised(text))
    assert len(model.rewrite(UNSEEN)) == len(backend.chats)
