"""Known answers for the fused output layer and for SOAP."""

import pytest
import torch
import torch.nn.functional as F

from penblend.training.cross_entropy import linear_cross_entropy
from penblend.training.soap import Soap


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def test_the_fused_output_layer_equals_the_plain_one():
    parts = [torch.randn(shape, requires_grad=True) for shape in [(500, 8), (30, 8), (30,)]]
    target = torch.randint(30, (500,))
    fused = linear_cross_entropy(*parts, target) / 7
    plain = F.cross_entropy(F.linear(*parts), target, reduction="sum") / 7
    torch.testing.assert_close(fused, plain)
    torch.testing.assert_close(torch.autograd.grad(fused, parts), torch.autograd.grad(plain, parts))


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
