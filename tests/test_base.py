import json
import shutil

import numpy as np
import pytest
import safetensors.torch
import tokenizers
import torch
from tiny_bases import UNSEEN_THING, save_tiny_base
from toy import SMALL_SLOTS, reviews, styles_in

import penblend
from penblend import PenblendError, PenblendWarning
from penblend.engines.latent.base.backbone import load_backbone
from penblend.engines.latent.base.gap_search import fill_gaps
from penblend.engines.latent.base.gaps import GAP
from penblend.engines.latent.base.state_cache import StateCache
from penblend.tokens.sequences import pad
from penblend.tokens.tokenizer import Tokenizer

SETTINGS = SMALL_SLOTS | {"adapter": 96}


@pytest.fixture(scope="module", params=["gpt2", "bart", "t5"])
def trained(request, tmp_path_factory, reviews_csv):
    root = tmp_path_factory.mktemp(request.param)
    base = save_tiny_base(request.param, root / "base")
    model = penblend.train(reviews_csv, base=base, steps=300, settings=SETTINGS, output=root / "m")
    return model, root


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
    writer, centre = parts.autoencoder.network().writer, parts.autoencoder.centres()[:1]
    tokens = pad(parts.tokenizer.encode(["The soup was awful today."]))
    state, token, total = writer.start(centre), tokens[:, -1], 0
    for wanted in tokens.T:
        state = writer.step(token, state, centre)
        total, token = total + writer.logits(state[0], centre).log_softmax(1)[0, wanted], wanted
    assert total.item() == pytest.approx(writer.log_likelihood(tokens, centre).item(), abs=1e-3)


@only_bart
def test_gaps_are_filled_in_the_style_and_the_rest_is_copied(trained):
    parts = trained[0]._engine.parts
    writer, centres = parts.autoencoder.network().writer, parts.autoencoder.centres()
    before, after = parts.tokenizer.encode([f"The {UNSEEN_THING} was", "today."])
    rows, bonus = pad([[*before, GAP, *after]] * 2), torch.zeros(2, len(writer.bias))
    filled = [parts.lines(own) for own in fill_gaps(writer, rows, centres, bonus, 3)]
    for style, own in zip(trained[0].styles, filled, strict=True):
        assert styles_in(own[0]) == {style}
        assert all(t.startswith(f"The {UNSEEN_THING} was") and t.endswith("today.") for t in own)


def test_bfloat16_scores_as_float32_does(trained, monkeypatch, unseen_negatives):
    model, root = trained
    monkeypatch.setattr("penblend.engines.bases.suits_bfloat16", lambda width: True)
    load_backbone.cache_clear()
    halved = penblend.load(root / "m")
    load_backbone.cache_clear()
    tokens = pad(model._engine.parts.tokenizer.encode(unseen_negatives))
    centres = model._engine.parts.autoencoder.centres()[:1].expand(len(tokens), -1)
    exact, near = (
        own._engine.parts.autoencoder.network().writer.log_likelihood(tokens, centres)
        for own in (model, halved)
    )
    assert 0 < (exact - near).abs().max() < 0.5
    assert styles_in(halved.rewrite(unseen_negatives[0], "positive")[0].text) == {"positive"}


def test_it_is_a_codec_and_reloads_the_same(trained, unseen_negatives):
    model, root = trained
    load_backbone.cache_clear()
    loaded = penblend.load(root / "m")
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
    saved = safetensors.torch.load_file(root / "m/model.safetensors").values()
    theirs = safetensors.torch.load_file(root / "base/model.safetensors").values()
    assert not any(a.equal(b) for a in saved for b in theirs if a.shape == b.shape and a.ndim > 1)

    moved = shutil.copytree(root / "m", tmp_path / "m")
    config = json.loads((moved / "config.json").read_text())
    assert config["base"]["name"] == str((root / "base").resolve())
    for name, cause in (
        (tmp_path / "gone", "Cannot load"),
        (save_tiny_base("bart", tmp_path / "b"), "changed"),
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


@only_gpt2
def test_pairs_and_resuming(trained, tmp_path):
    texts = [text for text, _ in reviews(240)]
    pairs = [(text, text.replace("The", "Our")) for text in texts]
    options = {
        "base": trained[1] / "base",
        "steps": 100,
        "settings": SETTINGS,
        "output": tmp_path / "m",
    }

    def stop(progress):
        if progress.step == 60:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        penblend.train(pairs[:200], on_progress=stop, **options)
    other = shutil.copytree(options["base"], tmp_path / "other")
    with pytest.raises(PenblendError, match="base was"):
        penblend.train(pairs[:200], resume=True, **options | {"base": other})
    model = penblend.train(pairs[:200], resume=True, **options)
    assert [result.text for result in model.rewrite(texts[200:])] == [b for _, b in pairs[200:]]


def test_the_cache_reads_each_source_once():
    cache, rows_read = StateCache(), []

    def read(tokens):
        rows_read.append(len(tokens))
        return tokens[..., None].float()

    for tokens in pad([[1, 2], [3]]), pad([[3], [4, 5, 6], [1, 2]]):
        assert torch.equal(cache.states(tokens, read)[..., 0], tokens.float())
    assert rows_read == [2, 1]


def test_mistakes(tmp_path, reviews_csv, cli, monkeypatch):
    outcome = cli("train", reviews_csv, "-o", tmp_path / "m", "--base", tmp_path)
    assert outcome.status == 1 and "Cannot load the base" in outcome.err
    assert not (tmp_path / "m").exists()
    with pytest.raises(PenblendError, match="not with gmm-wae"):
        penblend.train(reviews_csv, base=tmp_path, recipe="gmm-wae")
    monkeypatch.setattr("penblend.extras.find_spec", lambda name: None)
    with pytest.raises(PenblendError, match=r'pip install "\.\[pretrained\]"'):
        penblend.train(reviews_csv, base=tmp_path)


def test_small_data_is_told_of_a_base_before_training(reviews_csv):
    with pytest.warns(PenblendWarning) as caught:
        warned = []
        penblend.train(
            reviews_csv, steps=1, settings=SMALL_SLOTS, on_progress=lambda _: warned.extend(caught)
        )
    assert any("--base facebook/bart-base" in str(warning.message) for warning in warned)


@pytest.mark.parametrize("kind", ["opt", "mbart", "granite", "phi"])
def test_a_family_that_it_would_run_wrongly_is_refused(kind, reviews_csv, tmp_path):
    with pytest.raises(PenblendError, match="--recipe fluent"):
        penblend.train(reviews_csv, base=save_tiny_base(kind, tmp_path, steps=30), steps=1)


@pytest.mark.parametrize(("fallback", "spelled"), [(True, "a é😀"), (False, "a \ufffd")])
def test_what_sentencepiece_lacks_is_spelled_in_bytes_or_marked_as_garbled(fallback, spelled):
    pieces = ["<unk>", "▁", "a", *(f"<0x{byte:02X}>" for byte in range(256))]
    theirs = tokenizers.Tokenizer(
        tokenizers.models.Unigram([(piece, -1.0) for piece in pieces], 0, fallback)
    )
    theirs.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    ours = Tokenizer(theirs.to_str())
    assert ours.decode(ours.encode(["a é😀"])) == [spelled]
