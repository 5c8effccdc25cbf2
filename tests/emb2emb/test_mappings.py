import json
import runpy
import shutil
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from toy import SMALL, SMALL_SLOTS, reviews, styles_in

import penblend
from penblend import PenblendError
from penblend.corpus.reading import read_corpus
from penblend.emb2emb.adversary import adversarial_loss, discriminator_loss
from penblend.emb2emb.config import MappingConfig, MappingSettings
from penblend.emb2emb.fgim import fgim
from penblend.emb2emb.network import Emb2Emb
from penblend.emb2emb.offsetnet import OffsetNet
from penblend.emb2emb.slotwise import snapped
from penblend.emb2emb.stored_vectors import encodable
from penblend.training.tokens.edits import counterparts

EXAMPLE = SimpleNamespace(
    **runpy.run_path(str(Path(__file__).parents[2] / "examples/word_codec.py"))
)
PAIRS = list(EXAMPLE.archaic_pairs())
TRAIN, (SOURCES, TARGETS) = (
    [p for p in PAIRS if p not in PAIRS[::11]],
    zip(*PAIRS[::11], strict=True),
)
CODEC = EXAMPLE.WordCodec([text for pair in PAIRS for text in pair])


def share_positive(texts):
    return np.mean([styles_in(text) == {"positive"} for text in texts])


@pytest.fixture(scope="module")
def mapped_folder(model_folder, reviews_csv, tmp_path_factory):
    folder = shutil.copytree(model_folder, tmp_path_factory.mktemp("mapped") / "model")
    mapping = penblend.fit_mapping(penblend.load(folder), reviews_csv, steps=150)
    mapping.save(folder / "mappings" / "flip")
    return folder


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("offsetnet", {}),
        ("offsetnet", {"distance": "l2", "adversarial": 0}),
        ("resnet", {}),
        ("mlp", {}),
    ],
    ids=str,
)
def test_pairs_over_a_codec_from_outside(kind, settings):
    mapping = penblend.fit_mapping(
        CODEC, TRAIN, kind=kind, steps=200, settings=settings | {"learning_rate": 0.002}
    )
    assert mapping.rewrite(SOURCES) == list(TARGETS)
    assert mapping.rewrite(SOURCES, strength=0) == list(SOURCES)


def test_one_mapping_serves_several_styles():
    rows = [
        (f"{colour} thing{n}", colour) for colour in ("red", "green", "blue") for n in range(40)
    ]
    codec = EXAMPLE.WordCodec([text for text, _ in rows])
    for kind in "offsetnet", "mean-offset":
        mapping = penblend.fit_mapping(codec, *zip(*rows, strict=True), kind=kind, steps=300)
        assert [mapping.rewrite("red thing7", to)[0] for to in ("green", "blue")] == [
            "green thing7",
            "blue thing7",
        ]


@pytest.mark.parametrize(
    "flags", [[], ["--plain"], ["--fgim"], ["--fgim", "--fgim-loss=full"]], ids=str
)
def test_a_saved_mapping_rewrites_over_the_default_network(
    cli, mapped_folder, unseen_negatives, flags
):
    outcome = cli(
        "rewrite", mapped_folder, "--mapping=flip", "--to=positive", *flags, *unseen_negatives
    )
    assert share_positive(outcome.lines) >= 0.9
    kept = [
        new.split()[:2] == old.split()[:2]
        for new, old in zip(outcome.lines, unseen_negatives, strict=True)
    ]
    assert np.mean(kept) >= 0.9


@pytest.mark.filterwarnings("ignore::penblend.PenblendWarning")
def test_over_the_papers_autoencoder_which_sees_no_labels(
    cli, tmp_path, reviews_csv, unseen_negatives
):
    texts = [text for text, _ in reviews(600)]
    # Without these, so small a network drops the adjective, and a mapping has nothing to move.
    quick = {"latent": 64, "latent_feed": "both", "word_dropout": 0.3, "learning_rate": 0.01}
    model = penblend.train(
        texts, recipe="dae", steps=1000, settings=SMALL | quick, output=tmp_path / "m"
    )
    assert share_positive(model.reconstruct(unseen_negatives)) <= 0.1
    before = (tmp_path / "m" / "model.safetensors").read_bytes()
    assert (
        cli(
            "map",
            tmp_path / "m",
            reviews_csv,
            "--name",
            "flip",
            "--steps",
            300,
            "--set=style_weight=0.9",
            "--set=learning_rate=0.003",
        ).status
        == 0
    )
    outcome = cli(
        "rewrite", tmp_path / "m", "--mapping=flip", "--to=positive", "--plain", *unseen_negatives
    )
    assert share_positive(outcome.lines) >= 0.8
    assert (tmp_path / "m" / "model.safetensors").read_bytes() == before
    assert json.loads(cli("inspect", tmp_path / "m", "--json").out)["mappings"] == ["flip"]
    assert "already" in cli("map", tmp_path / "m", reviews_csv, "--name", "flip").err


def test_fgim_takes_the_smallest_step_that_finishes_whatever_the_batch():
    def refined(start):
        return fgim(start, lambda z, rows: -z[:, 0], lambda z, rows: z[:, 0], goal=0.95)

    start = torch.tensor([[2.0], [0.0], [-20.5], [-1e6]])
    assert refined(start)[:, 0].tolist() == pytest.approx([2, 1, 1.5, -1e6 + 3000])
    assert torch.equal(refined(start), torch.cat([refined(row[None]) for row in start]))


def test_offsetnet_starts_as_the_identity():
    z = torch.randn(3, 5)
    assert torch.equal(OffsetNet(5, 5, 2)(z, torch.tensor([0, 1, 0])), z)


def test_each_adversary_trains_only_its_own_weights():
    network = Emb2Emb(
        MappingConfig(
            settings=MappingSettings(), styles=("a", "b"), paired=True, dim=4, autoencoder=""
        )
    )
    z, to = torch.randn(8, 4), torch.ones(8).long()

    def reached(loss):
        network.zero_grad()
        loss.sum().backward()
        return {name.split(".")[0] for name, p in network.named_parameters() if p.grad is not None}

    assert reached(adversarial_loss(network.discriminator, network(z, to))) == {"map"}
    assert reached(discriminator_loss(network.discriminator, z, network(z, to))) == {
        "discriminator"
    }


def test_mappings_travel_with_their_model_and_refuse_another(
    mapped_folder, unseen_negatives, tmp_path
):
    penblend.load(mapped_folder).save(tmp_path / "copy")
    results = penblend.load(tmp_path / "copy").rewrite(unseen_negatives, "positive", mapping="flip")
    assert share_positive(result.text for result in results) >= 0.9
    with pytest.raises(PenblendError, match="another autoencoder"):
        penblend.Mapping.load(mapped_folder / "mappings" / "flip", CODEC)


def test_mistakes(mapped_folder, model, tmp_path, cli, reviews_csv):
    bare = SimpleNamespace(dim=CODEC.dim, encode=CODEC.encode, decode=CODEC.decode)
    mapping = penblend.fit_mapping(bare, TRAIN, kind="mean-offset")
    for call, cause in [
        (lambda: mapping.save(tmp_path / "m"), "needs a `fingerprint`"),
        (lambda: mapping.rewrite(SOURCES, "source"), "only rewrites to 'target'"),
        (lambda: penblend.fit_mapping(object(), TRAIN), "needs `dim`"),
        (lambda: penblend.fit_mapping(SimpleNamespace(**vars(bare) | {"dim": 3}), TRAIN), "shape"),
        (
            lambda: penblend.fit_mapping(CODEC, [source for source, _ in TRAIN]),
            "two or more styles",
        ),
        (lambda: penblend.load(mapped_folder).rewrite("a", "positive", mapping="x"), "has: flip"),
        (lambda: model.rewrite("a", "positive", fgim="full"), "needs a mapping"),
    ]:
        with pytest.raises(PenblendError, match=cause):
            call()
    assert "letters, digits" in cli("map", mapped_folder, reviews_csv, "--name", "../out").err


def test_pretraining_on_unlabelled_text_gives_styles_a_head_start(tmp_path):
    texts, styles = zip(*reviews(600), strict=True)
    penblend.train(texts, steps=150, recipe="tiny", settings=SMALL_SLOTS, output=tmp_path / "m")

    def first_loss(**options):
        seen = []
        model = penblend.train(
            texts[:60], styles[:60], steps=20, on_progress=seen.append, **options
        )
        assert model.styles == ["negative", "positive"]
        return seen[0].losses["tokens"]

    assert first_loss(init=tmp_path / "m") < first_loss(recipe="tiny", settings=SMALL_SLOTS) / 2
    with pytest.raises(PenblendError, match="sizes"):
        first_loss(init=tmp_path / "m", settings={"hidden": 20})


def modern(text):
    """Dropping the first word shifts every later one."""
    return text.removeprefix("We thought ").replace("awful", "poor")


@pytest.fixture(scope="module")
def toy_pairs():
    pairs = [(text, modern(text)) for text, _ in reviews(540)]
    return pairs[:500], *map(list, zip(*pairs[500:], strict=True))


@pytest.mark.parametrize("settings", [{}, {"adversarial": 0.03}], ids=str)
def test_pairs_over_slots_whose_words_shift(toy_pairs, settings, tmp_path):
    pairs, sources, targets = toy_pairs
    texts = [text for pair in pairs for text in pair]
    codec = penblend.train(texts, recipe="slots", steps=40, settings=SMALL_SLOTS)
    penblend.fit_mapping(codec, pairs, steps=120, settings=settings).save(tmp_path / "m")
    assert penblend.Mapping.load(tmp_path / "m", codec).rewrite(sources) == targets


def test_a_target_is_laid_against_its_source():
    assert counterparts([1, 2, 3, 4, 5], [2, 9, 4, 8, 5]) == [0, 2, 9, 4, 5]
    assert counterparts([1, 2], []) == [0, 0] and counterparts([], [1]) == []


@pytest.mark.filterwarnings("ignore::penblend.PenblendWarning")
def test_the_four_seq2seq_baselines():
    texts = [text for text, _ in reviews(600)]
    pairs = [(text, text.replace("The", "We thought the")) for text in texts if text[0] == "T"]
    sources, pairs = [source for source, _ in pairs[:20]], pairs[20:]

    def thinking(texts):
        return np.mean([text.startswith("We thought the") for text in texts])

    small = SMALL | {"latent": 32, "learning_rate": 0.015}
    dae = penblend.train(texts, recipe="dae", steps=300, settings=small)
    for recipe, init in ("seq2seq", None), ("seq2seq", dae), ("seq2seq-mlp", dae):
        model = penblend.train(pairs, recipe=recipe, init=init, steps=80, settings=small)
        assert thinking(result.text for result in model.rewrite(sources, plain=True)) >= 0.9
    settings = {"loss": "tokens", "learning_rate": 0.003}
    mapping = penblend.fit_mapping(dae, pairs, steps=100, settings=settings)
    assert thinking(mapping.rewrite(sources)) >= 0.9
    assert thinking(dae.reconstruct(sources)) <= 0.1


def test_a_model_of_styles_does_not_undo_a_mapping_of_pairs(model, toy_pairs):
    pairs = [(text, text.replace("awful", "lovely")) for text, _ in toy_pairs[0]]
    mapping = penblend.fit_mapping(model, pairs, steps=150)
    assert mapping.rewrite("The soup was awful today.") == ["The soup was lovely today."]


def test_what_a_codec_or_its_data_lacks_is_named(model, toy_pairs, reviews_csv):
    for call, cause in [
        (lambda: penblend.fit_mapping(CODEC, TRAIN, settings={"loss": "tokens"}), "`token_loss`"),
        (lambda: penblend.fit_mapping(CODEC, TRAIN, settings={"slotwise": True}), "`slots`"),
        (lambda: penblend.fit_mapping(model, toy_pairs[0], settings={"loss": "tokens"}), "Use dae"),
        (lambda: penblend.train(reviews_csv, recipe="seq2seq"), "needs pairs"),
    ]:
        with pytest.raises(PenblendError, match=cause):
            call()


def test_a_word_of_several_slots_is_kept_or_dropped_whole():
    codes, glued = torch.eye(4) * torch.tensor([0, 1, 1, 1.0]), torch.tensor([0, 0, 0, 1]).bool()
    source = codes[torch.tensor([[1, 3, 1, 3, 1, 1]])]
    mapped = (
        codes[torch.tensor([[2, 3, 1, 3, 2, 1]])]
        * torch.tensor([1, 0.2, 0.7, 0.2, 1, 0.4])[:, None]
    )
    assert snapped(mapped, source, codes, glued).argmax(2).tolist() == [[1, 3, 0, 0, 2, 0]]


def test_a_codec_is_given_only_what_there_is_time_to_encode():
    corpus = read_corpus(TRAIN * 40)
    with pytest.warns(penblend.PenblendWarning, match="time to encode"):
        kept = encodable(corpus, CODEC, CODEC.dim, time.monotonic())
    assert 1000 <= len(kept) <= 1024 < len(corpus)
    assert set(zip(*kept.texts.values(), strict=True)) <= set(TRAIN)
