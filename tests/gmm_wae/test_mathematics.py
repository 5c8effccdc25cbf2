"""Known answers for the loss, the prior, the network and the search."""

import math
from itertools import product

import pytest
import torch

from penblend.gmm_wae import loss, penalties
from penblend.gmm_wae.baselines import fitted_gaussian
from penblend.gmm_wae.decoder import Decoder
from penblend.gmm_wae.gaussians import StylePrior
from penblend.gmm_wae.network import BiLSTM
from penblend.gmm_wae.recipes import THESIS_RECIPES
from penblend.gmm_wae.search import (
    beam_search,
    draw,
    nucleus,
    without_tail,
    write,
)
from penblend.gmm_wae.settings import AutoencoderSettings
from penblend.protocols import Decoding
from penblend.training.tokens.sequences import pad, through_end


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def prior_of(means, stds):
    prior = StylePrior(len(means), 1, trainable=True)
    for gaussian, mean, std in zip(prior.gaussians, means, stds, strict=True):
        gaussian.data = torch.tensor([[mean], [math.log(std)]])
    return prior


def posterior(mean, std, style, prior):
    mean = torch.tensor([[mean]])
    return penalties.Posterior(
        mean, torch.tensor([[math.log(std)]]), mean, torch.tensor([style]), prior
    )


def test_mmd_is_near_zero_for_equal_distributions_and_above_it_for_shifted_ones():
    first, second = torch.randn(2, 500, 8)
    group = torch.zeros(500)
    assert abs(penalties.mmd_squared(first, second, group)) < 0.01
    assert penalties.mmd_squared(first, second + 1, group) > 0.3


def test_mmd_by_hand():
    def kernel(distance):
        return sum(4 * c / (4 * c + distance**2) for c in (0.1, 0.2, 0.5, 1, 2, 5, 10))

    z, p = torch.tensor([[0.0], [1.0]]), torch.tensor([[2.0], [5.0]])
    expected = kernel(1) + kernel(3) - 2 * (kernel(2) + kernel(5) + kernel(1) + kernel(4)) / 4
    assert penalties.mmd_squared(z, p, torch.zeros(2)).item() == pytest.approx(expected, abs=1e-5)


def test_mmd_compares_within_styles_and_ignores_a_lone_row():
    z, p = torch.randn(2, 7, 3)
    parts = [penalties.mmd_squared(z[s], p[s], torch.zeros(3)) for s in (slice(3), slice(3, 6))]
    whole = penalties.mmd_squared(z, p, torch.tensor([0, 0, 0, 1, 1, 1, 2]))
    assert whole.item() == pytest.approx(sum(parts).item() * 3 / 7, abs=1e-5)


@pytest.mark.parametrize("name", ["mmd", "kl", "push_apart"])
def test_only_the_batchs_gaussian_gets_a_gradient(name):
    prior, latent = StylePrior(3, 4, trainable=True), torch.randn(16, 4)
    batch = penalties.Posterior(latent, torch.zeros(16, 4), latent, torch.ones(16).long(), prior)
    penalties.PENALTIES[name](batch).backward()
    assert [gaussian.grad is not None for gaussian in prior.gaussians] == [False, True, False]
    assert prior.gaussians[1].grad.abs().sum() > 0


def test_the_kl_terms_by_hand():
    q = posterior(1.0, 2.0, 1, prior_of([0.0, 3.0], [1.0, 4.0]))
    assert penalties.unit_variance(q).item() == pytest.approx(0.5 * (4 - 1 - math.log(4)))
    assert penalties.kl(q).item() == pytest.approx(math.log(4 / 2) + (4 + 4) / 32 - 0.5)


@pytest.mark.parametrize(
    ("recipe", "weights"),
    [("gmm-wae", {"mmd": 3, "unit_variance": 1}), ("gmm-vae", {"kl": 0.05 / 2})],
)
def test_a_quarter_into_the_run_j_has_the_thesiss_terms_and_no_others(recipe, weights):
    chosen = {n: v for n, v in THESIS_RECIPES[recipe].items() if n in penalties.PENALTIES}
    latent, prior = torch.randn(8, 4), StylePrior(1, 4, trainable=True)
    q = penalties.Posterior(latent, torch.ones(8, 4), latent, torch.zeros(8).long(), prior)
    torch.manual_seed(1)
    terms = loss.penalties(q, AutoencoderSettings(**chosen), progress=0.25)
    torch.manual_seed(1)
    torch.testing.assert_close(
        terms, {n: w * penalties.PENALTIES[n](q) for n, w in weights.items()}
    )


def test_reconstruction_is_the_mean_over_tokens_and_end_marks():
    decoder = Decoder(AutoencoderSettings(embedding=8, hidden=8), vocabulary=5, condition=2)
    target, latent = pad([[1, 2, 3], [4]]), torch.randn(2, 2)
    found = loss.reconstruction(decoder, decoder(target, latent), latent, target)
    torch.testing.assert_close(found, -decoder.log_likelihood(target, latent).sum() / 6)


def test_a_baselines_gaussian_has_the_spread_of_the_means_and_of_the_noise():
    mean, log_std = torch.tensor([[-2.0], [4.0]]), torch.full((2, 1), math.log(4))
    assert fitted_gaussian(mean, log_std, 0)[:, 0].tolist() == pytest.approx([1, math.log(5)])


def test_push_apart_falls_with_distance_and_then_stops():
    costs = [
        penalties.push_apart(posterior(0.0, 1.0, 0, prior_of([0.0, d], [1, 1])))
        for d in (0.0, 5.0, 20.0)
    ]
    assert [cost.item() for cost in costs] == pytest.approx([1, 0.25, 0])


def test_shared_noise_keeps_the_spread_and_independent_draws_shrink_it():
    prior, weights = prior_of([0.0, 10.0, 99.0], [1.0, 3.0, 9.0]), torch.tensor([0.75, 0.25, 0])
    rows = weights.expand(40_000, -1)
    shared, independent = (prior.draw(rows, apart, None).detach() for apart in (False, True))
    assert [shared.mean(), independent.mean()] == pytest.approx([2.5, 2.5], abs=0.03)
    assert [shared.std(), independent.std()] == pytest.approx([1.5, 0.75 * 2**0.5], abs=0.03)


def test_padding_does_not_reach_the_reader():
    reader, inputs, last = BiLSTM(3, 4), torch.randn(1, 9, 3), torch.tensor([4])
    for padded, exact in zip(reader(inputs, last), reader(inputs[:, :5], last), strict=True):
        torch.testing.assert_close(padded[:, :5], exact)


def test_nucleus_keeps_the_fewest_that_reach_the_share():
    kept = nucleus(torch.tensor([[0.1, 0.5, 0.15, 0.25]]), 0.7)
    assert kept.tolist() == [[0, 0.5, 0, 0.25]]


def test_the_tail_is_cut_relative_to_the_likeliest():
    kept = without_tail(torch.tensor([[0.6, 0.15, 0.2, 0.05], [0.25] * 4]), 0.3)
    torch.testing.assert_close(kept, torch.tensor([[0.75, 0, 0.25, 0], [0.25] * 4]))


def test_draws_follow_the_probabilities():
    drawn = draw(torch.tensor([0.0, 1.0, 0.0, 3.0]).expand(1000, 4), torch.arange(1000) / 1000)
    assert drawn.bincount().tolist() == [0, 250, 0, 750]


@pytest.mark.parametrize("feed", ["inputs", "state", "both"])
@torch.no_grad()
def test_a_wide_beam_is_exhaustive_and_a_beam_of_one_is_greedy(feed):
    decoder = Decoder(
        AutoencoderSettings(embedding=8, hidden=8, latent_feed=feed), vocabulary=3, condition=2
    )
    decoder.project.weight *= 8
    conditions = 3 * torch.randn(12, 2)
    greedy = write(decoder, conditions, 4, Decoding())
    assert torch.equal(beam_search(decoder, conditions, 4, 1), greedy)
    every = pad([row for length in range(5) for row in product([1, 2], repeat=length)])[:, :4]
    for condition, found in zip(conditions, beam_search(decoder, conditions, 4, 40), strict=True):
        scores = decoder.log_likelihood(every, condition.expand(len(every), 2))
        assert torch.equal(found, every[(scores / through_end(every).sum(1)).argmax()])
