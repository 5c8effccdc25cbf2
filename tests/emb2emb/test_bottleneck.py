"""The recipe `bottleneck`, on a tiny base and on a downloaded one."""

import shutil

import numpy as np
import pytest
import torch
from toy import FLUENT, reviews, styles_in, write_csv

import penblend
from penblend import PenblendError
from penblend.emb2emb.bottleneck.encoder import Encoder

UNSEEN = [text for text, _ in reviews(640)[600:]]


@pytest.fixture(scope="module")
def base(tiny_base):
    return tiny_base("gpt2")


def train(base, *data, steps=200, **options):
    options |= {"recipe": "bottleneck", "base": base, "steps": steps, "settings": FLUENT}
    return penblend.train(*data, **options)


@pytest.fixture(scope="module")
def folder(base, reviews_csv, tmp_path_factory):
    train(base, reviews_csv, output=(folder := tmp_path_factory.mktemp("bottleneck") / "m"))
    return folder


@pytest.fixture(scope="module")
def autoencoder(folder):
    return penblend.load(folder)


def test_a_vector_gives_back_each_token_at_its_place_and_nothing_once_all_is_said():
    encoder, tokens = Encoder(512, 1024), torch.tensor([[7, 3, 7, 250, 11, 0]])
    embeddings = torch.randn(2000, 512, generator=torch.Generator().manual_seed(0))
    encoder.fit(embeddings, torch.ones(2000))
    encoder.stand_on(embeddings)
    vector, backward = (encoder(t, torch.ones_like(t)) for t in (tokens, tokens.flip(1)))
    assert torch.allclose(vector[:, :512], backward[:, :512], atol=1e-5)
    remaining = encoder.remaining(vector, tokens)
    assert (remaining[:, :-1, 1] @ encoder.codes.T).argmax(2).equal(tokens)
    assert remaining[:, -1].abs().max() < 1e-5


def test_sentences_come_back_and_a_walk_goes_through_whole_ones(autoencoder):
    assert isinstance(autoencoder, penblend.Codec) and autoencoder.dim == 96
    assert np.mean(np.array(autoencoder.reconstruct(UNSEEN)) == UNSEEN) >= 0.9
    ends = list(zip(UNSEEN[:20], UNSEEN[20:], strict=True))
    middles = [autoencoder.interpolate(*pair, 3)[1] for pair in ends]
    language = {text for text, _ in reviews()}
    assert sum(m in language and m not in pair for m, pair in zip(middles, ends, strict=True)) >= 10


def test_it_rewrites_through_a_mapping_and_is_evaluated(folder, reviews_csv, cli, tmp_path):
    folder = shutil.copytree(folder, tmp_path / "m")
    assert "penblend map" in cli("rewrite", folder, "--to=positive", UNSEEN[0]).err
    assert "--recipe default" in cli("generate", folder).err
    settings = "--steps=300", "--set=style_weight=0.9", "--set=classifier_noise=0.2"
    assert cli("map", folder, reviews_csv, "--name=flip", *settings).status == 0
    for flags in ["--mapping=flip"], ["--mapping=flip", "--fgim"]:
        lines = cli("rewrite", folder, "--to=positive", *UNSEEN[::2], *flags).lines
        assert sum(styles_in(line) == {"positive"} for line in lines) >= 18
    test, report = write_csv(tmp_path / "a.csv", reviews(620)[600:]), tmp_path / "report.html"
    assert (
        "reconstruction" in cli("evaluate", folder, test, "--train", test, "--report", report).out
    )


def test_a_mapping_from_labels_moves_the_words_and_leaves_their_order(
    autoencoder, tmp_path, monkeypatch
):
    penblend.fit_mapping(autoencoder, *zip(*reviews(600), strict=True), steps=50).save(tmp_path)
    decoded = []
    monkeypatch.setattr(autoencoder, "decode", lambda vectors: decoded.append(vectors) or [])
    penblend.Mapping.load(tmp_path, autoencoder).rewrite(UNSEEN[::2], "positive")
    words, order = np.split(decoded[0] - autoencoder.encode(UNSEEN[::2]), 2, axis=1)
    assert np.abs(words).max() > 0.01 and not order.any()


def test_a_mapping_can_learn_through_its_decoder(autoencoder):
    vectors = torch.tensor(autoencoder.encode(UNSEEN[:4]), requires_grad=True)
    right, others = (autoencoder.token_loss(vectors, texts) for texts in (UNSEEN[:4], UNSEEN[4:8]))
    others.backward()
    assert right < autoencoder.token_loss(vectors - vectors.grad, UNSEEN[4:8]) < others


def test_what_does_not_fit_is_refused(autoencoder, tiny_base):
    long = " ".join(UNSEEN[:8])
    with pytest.raises(PenblendError, match="vector holds 32"):
        autoencoder.encode(long)
    assert all(autoencoder.decode(1000 * np.eye(autoencoder.dim)[:3]))
    with pytest.raises(PenblendError, match="choose a causal one"):
        train(tiny_base("bart"), *zip(*reviews(60), strict=True))


def test_resuming_matches_an_unbroken_run(base, reviews_csv, tmp_path):
    def stop(progress):
        if progress.step == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(base, reviews_csv, steps=9, output=tmp_path / "m", on_progress=stop)
    resumed = train(base, reviews_csv, steps=9, output=tmp_path / "m", resume=True)
    assert resumed.fingerprint == train(base, reviews_csv, steps=9).fingerprint


def test_a_downloaded_base_needs_no_labels_and_gives_back_words_that_its_text_lacks():
    settings = {"batch_tokens": 96, "rank": 4}
    model = penblend.train(
        [text for text, _ in reviews(60)], recipe="bottleneck", steps=20, settings=settings
    )
    texts = ["The lighthouse keeper lost his violin.", "Nobody expected snow in April."]
    assert model.dim == 1024 and model.reconstruct(texts) == texts
