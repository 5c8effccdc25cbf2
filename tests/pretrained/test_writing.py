"""Writing with the student of fluent, on a tiny base and on a downloaded one."""

import json
from itertools import product
from random import Random

import pytest
import torch
from servers import serving
from toy import FLUENT, THEMES, THINGS, reviews, styles_in, themed, themes_in

import penblend
from penblend import PenblendError
from penblend.corpus.corpus import Corpus
from penblend.inference.downloads import Pinned
from penblend.inference.loading import open_base
from penblend.inference.sampling import Limits, Line, sampled
from penblend.pretrained.styled.dataset import has_an_order
from penblend.pretrained.styled.phrases import completes_a_phrase, stock_phrases
from penblend.protocols import Decoding, Draft
from penblend.writing.pipeline import Selection

SMALLEST = "HuggingFaceTB/SmolLM2-135M"
SETTINGS = FLUENT | {"latent": 8, "teaching": 0}


@pytest.fixture(scope="module")
def llama(tiny_base):
    return tiny_base("llama", lines=True)


def train(base, *data, steps=250, **options):
    return penblend.train(
        *data, recipe="fluent", base=base, steps=steps, settings=SETTINGS, **options
    )


@pytest.fixture(scope="module")
def folder(llama, reviews_csv, tmp_path_factory):
    train(llama, reviews_csv, output=(folder := tmp_path_factory.mktemp("styled") / "m"))
    return folder


@pytest.fixture(scope="module")
def writer(folder):
    return penblend.load(folder)


@pytest.mark.parametrize("style", ["negative", "positive"])
def test_a_draw_from_a_styles_gaussian_gives_that_style(writer, style):
    samples = writer.generate(40, style=style, seed=0, raw=True)
    assert sum(styles_in(sample) == {style} for sample in samples) >= 36


def test_samples_are_new_whole_and_repeatable(writer):
    samples, language = writer.generate(30, seed=1), {text for text, _ in reviews()}
    assert samples == writer.generate(30, seed=1) != writer.generate(30, seed=2)
    assert len(set(samples) - {text for text, _ in reviews(600)}) == 30
    assert sum(sample in language for sample in samples) >= 27


def test_a_start_and_a_topic(writer, folder, cli):
    lines = cli("generate", folder, "--start", "Our soup", "-n", 5, "--seed=0").lines
    assert len(lines) == 5 and all(line.startswith("Our soup ") for line in lines)
    assert sum("garden" in s for s in writer.generate(10, about="garden", seed=0)) >= 9
    assert sum("garden" in s for s in writer.generate(10, seed=0)) <= 4
    with serving(folder) as server:
        asked = {"n": 1, "start": "We thought the", "sentences": 2}
        assert "We thought the" in json.dumps(server.call("/generate", asked)[1])
        assert server.call("/rewrite", {"texts": ["a"], "to": "positive"})[0] == 422


def test_a_blend_has_both_voices_in_a_sentence_and_follows_its_weights(llama):
    model = train(llama, *themed(600), steps=300)

    def birds(weight):
        samples = model.generate(20, blend={"bird": weight, "tool": 1 - weight}, seed=0)
        assert sum(themes_in(sample) == {"bird", "tool"} for sample in samples) >= 16
        return sum(word in THEMES["bird"] for sample in samples for word in sample.split())

    assert birds(0.3) + 15 < birds(0.7)


def test_only_a_phrase_that_recurs_is_known():
    phrases = stock_phrases(torch.tensor([1, 2, 3, 4, 9, 1, 2, 3, 4, 1, 2, 3, 5]))
    lines, options = [Line(0, [7, 1, 2, 3]), Line(1, [7, 2, 1, 3])], torch.tensor([[4, 5]] * 2)
    assert completes_a_phrase(phrases, lines, options).tolist() == [[True, False], [False] * 2]


def test_selection_passes_over_a_draft_like_one_that_it_kept():
    drafts = [Draft(text, True, n / 10) for n, text in enumerate(["a b c", "a b c d", "x y z"])]
    assert Selection(0).best(drafts, 2) == drafts[:2]
    assert (selection := Selection(1)).best(drafts, 2) == drafts[::2]
    assert selection.best([drafts[0], later := Draft("p q", True, 0.5)], 1) == [later]


def test_the_order_of_sentences_is_noticed():
    random = Random(0)
    story = [f"chapter{n // 4} says word{random.randrange(999)}" for n in range(400)]
    assert has_an_order(Corpus({"text": story}))
    assert not has_an_order(Corpus({"text": random.sample(story, len(story))}))


@pytest.mark.filterwarnings("ignore::penblend.PenblendWarning")
def test_resuming_matches_an_unbroken_run(llama, reviews_csv, tmp_path):
    def stop(progress):
        if progress.step == 7:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(llama, reviews_csv, steps=15, output=tmp_path / "m", on_progress=stop)
    resumed = train(llama, reviews_csv, steps=15, output=tmp_path / "m", resume=True)
    assert resumed.fingerprint == train(llama, reviews_csv, steps=15).fingerprint


def test_what_a_model_cannot_do_names_a_recipe_that_can(writer, model, folder):
    with pytest.raises(PenblendError, match="teaching above 0"):
        writer.rewrite("The soup was awful.", "positive")
    with pytest.raises(PenblendError, match="default recipe"):
        model.generate(1, start="The")
    assert not any(b"dreadful" in path.read_bytes() for path in folder.iterdir())


class Recital:
    """Steps that write `text`, and would rather break the line after each of its `breaks`."""

    def __init__(self, tokenizer, text, breaks):
        self.tokenizer, self.script, self.breaks, self.said = (
            tokenizer,
            tokenizer.markup(text),
            breaks,
            0,
        )

    @property
    def logits(self):
        logits = torch.zeros(1, self.tokenizer.size)
        logits[0, self.script[self.said]] = 20
        if self.tokenizer.decode(self.script[: self.said]).endswith(self.breaks):
            logits[0, self.tokenizer.markup("\n")] = 30
        return logits

    def advance(self, parents, tokens):
        self.said += 1


@pytest.mark.parametrize(
    ("text", "breaks"),
    [
        ("The soup was awful.  The room was poor.  The view was fine.", (".",)),
        ("The soup was awful! (The room was poor!) [The view was fine!]", ()),
    ],
)
def test_a_paragraph_counts_a_sentence_in_brackets_and_never_a_space(llama, text, breaks):
    tokenizer = open_base(Pinned(str(llama), ""))[1]
    steps = Recital(tokenizer, f" {text} The music was nasty. The end.", breaks)
    (line,) = sampled(steps, tokenizer, Decoding(), Limits(3, len(steps.script), 0, False), None)
    assert line.ended and tokenizer.decode(line.tokens).split() == text.split()


def test_a_downloaded_base_learns_two_styles_and_writes_paragraphs():
    places = ["hall", "kitchen", "garden", "cellar"]
    rows = [
        row
        for thing, place in product(THINGS, places)
        for row in [
            (f"Where is the {thing} from the {place}?", "ask"),
            (f"Bring the {thing} to the {place}!", "order"),
        ]
    ]
    settings = {"teaching": 0, "batch_tokens": 96, "learning_rate": 2.5e-3, "rank": 4}
    model = penblend.train(
        *zip(*rows, strict=True), recipe="fluent", base=SMALLEST, steps=60, settings=settings
    )
    samples = model.generate(12, seed=0, raw=True)
    assert sum(sample.endswith("?" if sample.style == "ask" else "!") for sample in samples) >= 11
    paragraphs = model.generate(3, style="order", sentences=3, seed=0)
    assert [sum(map(text.count, ".?!")) for text in paragraphs] == [3] * 3, paragraphs


@pytest.mark.filterwarnings("ignore::penblend.PenblendWarning")
@pytest.mark.parametrize("kind", ["gemma3", "mamba"])
def test_a_base_with_a_nested_config_or_a_state_trains_and_writes(kind, tiny_base, reviews_csv):
    base = tiny_base(kind)
    for model in (
        train(base, reviews_csv, steps=5),
        penblend.train([text for text, _ in reviews(6)], recipe="prompted", base=base),
    ):
        assert len(model.generate(3, seed=0, raw=True)) == 3
