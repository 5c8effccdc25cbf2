"""Known answers for the penalties, the prior, the output layer, the search and SOAP."""

import math
from itertools import product

import pytest
import torch
import torch.nn.functional as F

from penblend.gmm_wae.gaussians import StylePrior
from penblend.tiny.config import Settings
from penblend.tiny.networks import penalties
from penblend.tiny.networks.bilstm import BiLSTM
from penblend.tiny.networks.cross_entropy import linear_cross_entropy
from penblend.tiny.networks.decoder import Decoder
from penblend.tiny.networks.search import (
    beam_search,
    draw,
    nucleus,
    without_tail,
    write,
)
from penblend.training.soap import Soap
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


def test_push_apart_falls_with_distance_and_then_stops():
    costs = [
        penalties.push_apart(posterior(0.0, 1.0, 0, prior_of([0.0, d], [1, 1])))
        for d in (0.0, 5.0, 20.0)
    ]
    assert [cost.item() for cost in costs] == pytest.approx([1, 0.25, 0])


def test_shared_noise_keeps_the_spread_and_independent_draws_shrink_it():
    prior, weights = prior_of([0.0, 10.0, 99.0], [1.0, 3.0, 9.0]), torch.tensor([0.75, 0.25, 0])
    shared, independent = (prior.blend(weights, torch.randn(40_000, k, 1)).detach() for k in (1, 3))
    assert [shared.mean(), independent.mean()] == pytest.approx([2.5, 2.5], abs=0.03)
    assert [shared.std(), independent.std()] == pytest.approx([1.5, 0.75 * 2**0.5], abs=0.03)


def test_the_fused_output_layer_equals_the_plain_one():
    parts = [torch.randn(shape, requires_grad=True) for shape in [(500, 8), (30, 8), (30,)]]
    target = torch.randint(30, (500,))
    fused = linear_cross_entropy(*parts, target) / 7
    plain = F.cross_entropy(F.linear(*parts), target, reduction="sum") / 7
    torch.testing.assert_close(fused, plain)
    torch.testing.assert_close(torch.autograd.grad(fused, parts), torch.autograd.grad(plain, parts))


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
    decoder = Decoder(Settings(embedding=8, hidden=8, latent_feed=feed), vocabulary=3, condition=2)
    decoder.project.weight *= 8
    conditions = 3 * torch.randn(12, 2)
    assert torch.equal(beam_search(decoder, conditions, 4, 1), write(decoder, conditions, 4))
    every = pad([row for length in range(5) for row in product([1, 2], repeat=length)])[:, :4]
    for condition, found in zip(conditions, beam_search(decoder, conditions, 4, 40), strict=True):
        scores = decoder.log_likelihood(every, condition.expand(len(every), 2))
        assert torch.equal(found, every[(scores / through_end(every).sum(1)).argmax()])


def soap(weight, rate):
    group = {"params": [weight], "lr": rate, "weight_decay": 0}
    return Soap([group], (0.9, 0.98), torch.float32)


def test_soaps_first_step_is_one_rate_along_each_principal_axis():
    turn = torch.tensor([[0.6, 0.8], [-0.8, 0.6]])
    weight = torch.zeros(3, 2, requires_grad=True)
    along_axes = torch.tensor([[5.0, 0.2], [5.0, -0.1], [-10.0, 0.05]])  # orthogonal columns
    weight.grad = along_axes @ turn
    soap(weight, 0.1).step()
    torch.testing.assert_close(weight.detach(), -0.1 * along_axes.sign() @ turn)


def test_soap_fits_correlated_inputs_far_sooner_than_adamw():
    inputs = torch.randn(200, 8) * torch.logspace(0, -2, 8) @ torch.linalg.qr(torch.randn(8, 8)).Q
    wanted = torch.randn(16, 8)

    def error(optimiser_of):
        weight = torch.zeros_like(wanted, requires_grad=True)
        optimiser = optimiser_of(weight)
        for _ in range(150):
            optimiser.zero_grad()
            (inputs @ (weight - wanted).T).square().mean().backward()
            optimiser.step()
        return (weight - wanted).square().mean()

    by_adamw = error(lambda weight: torch.optim.AdamW([weight], 0.05, (0.9, 0.98), weight_decay=0))
    assert error(lambda weight: soap(weight, 0.05)) < by_adamw / 5
