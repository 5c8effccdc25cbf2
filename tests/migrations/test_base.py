"""Saved models of `tiny` on a pretrained base, which no recipe trains any more."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import tokenizers
import torch
from tiny_bases import UNSEEN_THING
from toy import styles_in

import penblend
from penblend import PenblendError
from penblend.migrations.on_base.adapted import GAP
from penblend.migrations.on_base.backbone import load_backbone
from penblend.migrations.on_base.engine import BaseVocabulary
from penblend.migrations.on_base.refilling import fill_gaps
from penblend.training.tokens.sequences import pad

FORMAT_2 = Path(__file__).parents[1] / "fixtures" / "format-2"


@pytest.fixture(autouse=True)
def beside_the_bases(monkeypatch):
    monkeypatch.chdir(FORMAT_2)


@pytest.fixture(params=["gpt2", "bart", "t5"])
def trained(request):
    return penblend.load(folder := Path(f"on-{request.param}")), folder


only_gpt2 = pytest.mark.parametrize("trained", ["gpt2"], indirect=True)
only_bart = pytest.mark.parametrize("trained", ["bart"], indirect=True)


def test_it_rewrites_and_keeps_a_word_that_only_the_base_knows(trained, unseen_negatives):
    sources = [*unseen_negatives, f"The {UNSEEN_THING} was awful today."]
    results = trained[0].rewrite(sources, "positive")
    assert np.mean([styles_in(result.text) == {"positive"} for result in results]) >= 0.9
    assert UNSEEN_THING in results[-1].text and results[-1].status == "rewritten"


@pytest.mark.parametrize("options", [{}, {"beam": 2}], ids=str)
def test_the_base_writes_in_the_style(trained, options):
    samples = trained[0].generate(60, style="negative", seed=0, raw=True, **options)
    found = [style for sample in samples for style in styles_in(sample)]
    assert found.count("negative") >= max(4 * found.count("positive"), 24)


def test_stepping_through_the_cache_agrees_with_one_pass(trained):
    parts = trained[0]._engine.parts
    writer, centre = parts.autoencoder.network().adapted, parts.autoencoder.centres()[:1]
    tokens = pad(parts.tokenizer.encode(["The soup was awful today."]))
    state, token, total = writer.start(centre), tokens[:, -1], 0
    for wanted in tokens.T:
        state = writer.step(token, state, centre)
        total, token = total + writer.logits(state[0], centre).log_softmax(1)[0, wanted], wanted
    assert total.item() == pytest.approx(writer.log_likelihood(tokens, centre).item(), abs=1e-3)


@only_bart
def test_gaps_are_filled_in_the_style_and_the_rest_is_copied(trained):
    parts = trained[0]._engine.parts
    writer, centres = parts.autoencoder.network().adapted, parts.autoencoder.centres()
    before, after = parts.tokenizer.encode([f"The {UNSEEN_THING} was", "today."])
    rows, bonus = pad([[*before, GAP, *after]] * 2), torch.zeros(2, len(writer.bias))
    filled = [parts.lines(fills) for fills in fill_gaps(writer, rows, centres, bonus, 3)]
    for style, texts in zip(trained[0].styles, filled, strict=True):
        assert styles_in(texts[0]) == {style}
        assert all(t.startswith(f"The {UNSEEN_THING} was") and t.endswith("today.") for t in texts)


def test_bfloat16_scores_as_float32_does(trained, monkeypatch, unseen_negatives):
    model, root = trained
    monkeypatch.setattr("penblend.inference.loading.suits_bfloat16", lambda width: True)
    load_backbone.cache_clear()
    halved = penblend.load(root)
    load_backbone.cache_clear()
    tokens = pad(model._engine.parts.tokenizer.encode(unseen_negatives))
    centres = model._engine.parts.autoencoder.centres()[:1].expand(len(tokens), -1)
    exact, near = (
        each._engine.parts.autoencoder.network().adapted.log_likelihood(tokens, centres)
        for each in (model, halved)
    )
    assert 0 < (exact - near).abs().max() < 0.5
    assert styles_in(halved.rewrite(unseen_negatives[0], "positive")[0].text) == {"positive"}


def test_it_is_a_codec_and_reloads_the_same(trained, unseen_negatives):
    model, root = trained
    load_backbone.cache_clear()
    loaded = penblend.load(root)
    assert loaded.decode(loaded.encode(unseen_negatives)) == unseen_negatives
    assert loaded.generate(5, seed=1, raw=True) == model.generate(5, seed=1, raw=True)
    results = loaded.rewrite(unseen_negatives, "positive")
    assert results == model.rewrite(unseen_negatives, "positive")
    assert np.mean([styles_in(result.text) == {"positive"} for result in results]) >= 0.9


def test_what_the_vocabulary_cannot_spell_is_not_lost(trained):
    source = "The soup was awful 😀 today."
    (result,) = trained[0].rewrite(source, "positive")
    assert "😀" in result.text
    if "t5" in trained[1].name:
        assert result.reason == "the model cannot reconstruct it"
    else:
        assert styles_in(result.text) == {"positive"}


@only_gpt2
def test_the_base_is_named_and_not_saved(trained, tmp_path):
    root = trained[1]
    saved = safetensors.torch.load_file(root / "model.safetensors").values()
    theirs = safetensors.torch.load_file("on-gpt2-base/model.safetensors").values()
    assert not any(a.equal(b) for a in saved for b in theirs if a.shape == b.shape and a.ndim > 1)

    moved = shutil.copytree(root, tmp_path / "m")
    config = json.loads((moved / "config.json").read_text())
    for name, cause in (
        (tmp_path / "gone", "Cannot load"),
        ("on-bart-base", "changed"),
    ):
        config["base"]["name"] = str(name)
        (moved / "config.json").write_text(json.dumps(config))
        with pytest.raises(PenblendError, match=cause):
            penblend.load(moved)


@only_gpt2
def test_a_mapping_works_over_it(trained, reviews_csv, unseen_negatives):
    mapping = penblend.fit_mapping(trained[0], reviews_csv, steps=150)
    texts = mapping.rewrite(unseen_negatives, "positive")
    assert np.mean([styles_in(text) == {"positive"} for text in texts]) >= 0.8


@pytest.mark.parametrize(("fallback", "spelled"), [(True, "a é😀"), (False, "a \ufffd")])
def test_what_sentencepiece_lacks_is_spelled_in_bytes_or_marked_as_garbled(fallback, spelled):
    pieces = ["<unk>", "▁", "a", *(f"<0x{byte:02X}>" for byte in range(256))]
    theirs = tokenizers.Tokenizer(
        tokenizers.models.Unigram([(piece, -1.0) for piece in pieces], 0, fallback)
    )
    theirs.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    ours = BaseVocabulary(theirs.to_str())
    assert ours.decode(ours.encode(["a é😀"])) == [spelled]


def test_training_one_is_refused(reviews_csv):
    with pytest.raises(PenblendError, match="takes no base"):
        penblend.train(reviews_csv, recipe="tiny", base="on-bart-base")
