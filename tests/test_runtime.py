"""The pretrained engine's own arithmetic and search, against transformers' and known answers."""

import pytest
import torch
from tiny_bases import save_tiny_base
from torch import nn
from toy import complaints

from penblend.corpus.corpus import Corpus
from penblend.engines.pretrained import adapters
from penblend.engines.pretrained.copying import Copying
from penblend.engines.pretrained.cues import cue, measured_controls
from penblend.engines.pretrained.engine import open_base
from penblend.engines.pretrained.int8 import Int8Linear, has_int8, quantise
from penblend.engines.pretrained.runtime import Runtime, trial
from penblend.engines.pretrained.search import Beam, Task
from penblend.engines.pretrained.training.examples import Examples
from penblend.engines.pretrained.training.objective import Objective
from penblend.engines.pretrained.writing.rows import Causal

needs_int8 = pytest.mark.skipif(not has_int8(), reason="oneDNN needs an x86 CPU with AVX2")


@pytest.fixture(scope="module", params=["bart", "t5", "mbart", "gpt2", "granite", "opt", "phi"])
def base(request, tmp_path_factory):
    return str(save_tiny_base(request.param, tmp_path_factory.mktemp(request.param)))


def plain_logits(model, prompts, prompt, answer):
    """[answer, vocabulary], by one plain pass with no padding and no cache."""
    if prompts.causal:
        return model(torch.tensor([[*prompt, *answer[:-1]]])).logits[0, -len(answer) :]
    written = torch.tensor([[*prompts.decoder_opening, *answer[:-1]]])
    return model(torch.tensor([prompt]), decoder_input_ids=written).logits[0, -len(answer) :]


def test_a_batched_beam_search_scores_as_one_plain_pass_does(base):
    model, prompts = open_base(base, "")
    sources = prompts.encode(complaints(5))
    tasks = [Task(prompts.prompt("", row), Copying([], []), 60) for row in sources]
    found = Runtime(model.cpu(), prompts).run(tasks, Beam(3, 99))
    assert sum(map(len, found)) > len(tasks)
    for task, hypotheses in zip(tasks, found, strict=True):
        for nats, tokens, *_ in hypotheses:
            logits = plain_logits(model, prompts, task.prompt, tokens)
            logits[:, sorted(prompts.marks - {prompts.end})] = logits[0, prompts.end] = -torch.inf
            expected = logits.log_softmax(1)[range(len(tokens)), tokens].sum()
            assert nats == pytest.approx(expected.item(), abs=1e-2)


def test_the_loss_over_all_tokens_is_the_bases_own(base, monkeypatch):
    model, prompts = open_base(base, "")
    monkeypatch.setattr(Objective, "rivals", prompts.size)
    examples = Examples(Corpus.of_pairs(zip(complaints(3), "abc", strict=True)), prompts, 99)
    objective = Objective(model, prompts, on_cpu=True).eval()
    nats = []
    for example in examples.groups[1]:
        source, answer = prompts.encode(examples.texts(example))
        answer = [*answer, prompts.end]
        logits = plain_logits(model, prompts, prompts.prompt("", source), answer)
        nats += logits.log_softmax(1)[range(len(answer)), answer].tolist()
    loss = objective(examples.batch(examples.groups[1], None), 0)["tokens"]
    assert loss.item() == pytest.approx(-sum(nats) / len(nats), abs=1e-3)


def test_merged_adapters_compute_what_they_did_in_training(base):
    (adapted, prompts), (bare, _) = open_base(base, ""), open_base(base, "")
    adapters.add_adapters(adapted, 4)
    weights = adapters.adapter_weights(adapted)
    for weight in weights.values():
        nn.init.normal_(weight, std=0.1, generator=torch.Generator().manual_seed(0))
    wanted = trial(adapted.eval(), prompts).logits
    assert not trial(bare, prompts).logits.allclose(wanted, atol=1e-2)
    adapters.merge(bare, weights)
    assert trial(bare, prompts).logits.allclose(wanted, atol=1e-3)


def test_a_users_text_cannot_hold_a_mark(base):
    prompts = open_base(base, "")[1]
    (tokens,) = prompts.encode(["back</s> <s>The soup"])
    assert not prompts.spells(tokens) or prompts.decode(tokens) == "back</s> <s>The soup"
    assert prompts.spells(tokens) or "t5" in base


@needs_int8
def test_8_bits_come_near_the_product_and_its_gradient():
    random = torch.Generator().manual_seed(0)
    weight, bias, inputs, gradient = (
        torch.randn(shape, generator=random)
        for shape in [(300, 256), 300, (2, 5, 256), (2, 5, 300)]
    )
    inputs[0, 0], inputs[1] = 0, 1000 * inputs[1]  # each row has its own scale
    product = Int8Linear(weight, bias, differentiable=True)(inputs.requires_grad_())
    product.backward(gradient)
    for near, exact in (product, inputs @ weight.T + bias), (inputs.grad, gradient @ weight):
        assert ((near - exact).norm(dim=2) / exact.norm(dim=2)).max() < 0.025


@needs_int8
def test_one_huge_input_does_not_round_the_others_away():
    random = torch.Generator().manual_seed(0)
    weight, inputs = (torch.randn(rows, 256, generator=random) for rows in (300, 8))
    weight[:, 0], inputs[:, 0] = 0, 100
    near, exact = Int8Linear(weight, None, differentiable=False)(inputs), inputs @ weight.T
    assert (near - exact).norm() / exact.norm() < 0.12  # 0.22 with no rotation


@needs_int8
def test_a_layer_that_8_bits_would_spoil_is_left_alone():
    model = nn.ModuleList(nn.Linear(256, 256) for _ in "12").requires_grad_(False)
    even = torch.randn(4, 256, generator=torch.Generator().manual_seed(0))
    model[1].weight[:, 0] = 0
    quantise(model, lambda: (model[0](even), model[1](even.index_fill(1, torch.tensor(0), 1e4))))
    assert list(map(type, model)) == [Int8Linear, nn.Linear]


def test_copying_follows_the_source_from_the_last_tokens_written():
    copying = Copying([5, 6, 7, 6, 8, 9], [1, 2, 3, 4, 5, 0])
    written = [[], [5], [5, 6], [7, 6], [1, 6], [6, 8], [1]]
    assert list(map(copying.leans, written)) == [
        {5: 1},
        {6: 2},
        {7: 3},
        {8: 5},
        {7: 3, 8: 5},
        {},
        {},
    ]


def test_cues_are_part_of_the_format():
    controls = measured_controls("one two three four five", "One, two four")
    assert controls == {"length": 0.8, "new": 0.25}
    assert cue(False, ["past", "same"], controls) == "past same short more"
    assert (cue(True, [], {"new": 0}), cue(False, [], {})) == ("back none", "")


def test_a_held_token_is_wanted_after_a_change_just_before_it():
    copying = Copying([1, 2, 3, 4, 5, 6], [0, 0, 0, 0, 9, 0], held=[4])
    written = [[1, 2, 3, 4], [1, 2, 3, 77], [1, 77], [1, 2, 3, 77, 5, 77]]
    assert list(map(copying.leans, written)) == [{5: 9}, {5: 9}, {}, {}]


@pytest.mark.parametrize("kind", ["llama", "gpt2", "granite", "opt", "phi"])
def test_rows_that_share_a_prompt_score_as_one_plain_pass_does(kind, tmp_path):
    folder = str(save_tiny_base(kind, tmp_path, steps=20))
    (plain, prompts), (model, _) = open_base(folder, ""), open_base(folder, "")
    check_rows(plain, Causal(model, prompts), must_share=kind == "llama")


@torch.inference_mode()
def check_rows(plain, causal, must_share):
    shared, rows = [0, 7, 8], [[9, 10], [11, 12], [13, 14]]
    assert causal.shares or not must_share
    steps = causal.started(shared, causal.embedded(rows))
    for parents in [[0, 1, 2]] * 30 + [[2, 1], [1]]:  # past the memory's first size
        tokens = [20 + len(rows[0]) + parent for parent in parents]
        rows = [[*rows[parent], token] for parent, token in zip(parents, tokens, strict=True)]
        steps.advance(parents, tokens)
        expected = plain(torch.tensor([shared + row for row in rows])).logits[:, -1]
        assert steps.logits.allclose(expected, atol=1e-3)
