"""The pretrained engine's own arithmetic and search, against transformers' and known answers."""

from itertools import chain

import pytest
import torch
from torch import nn
from toy import complaints

from penblend.corpus.corpus import Corpus
from penblend.inference import shared_prompt
from penblend.inference.copying import Copying
from penblend.inference.downloads import Pinned
from penblend.inference.drafting import drafted_search
from penblend.inference.int8 import Int8Linear, has_int8, quantise, rounded
from penblend.inference.loading import open_base
from penblend.inference.runtime import Runtime, trial
from penblend.inference.search import Beam, SearchTask, beam_search
from penblend.pretrained.paired.cues import cue, measured_controls
from penblend.pretrained.paired.dataset import PairedDataset
from penblend.training.finetuning import adapters
from penblend.training.finetuning.objective import Objective

needs_int8 = pytest.mark.skipif(not has_int8(), reason="oneDNN needs an x86 CPU with AVX2")


KINDS = ["bart", "t5", "mbart", "gpt2", "granite", "opt", "phi", "gemma3", "mamba"]


@pytest.fixture(scope="module", params=KINDS)
def base(request, tiny_base):
    return Pinned(str(tiny_base(request.param)), "")


def plain_logits(model, tokenizer, prompt, answer):
    """[answer, vocabulary], by one plain pass with no padding and no cache."""
    if tokenizer.causal:
        return model(torch.tensor([[*prompt, *answer[:-1]]])).logits[0, -len(answer) :]
    written = torch.tensor([[*tokenizer.decoder_opening, *answer[:-1]]])
    return model(torch.tensor([prompt]), decoder_input_ids=written).logits[0, -len(answer) :]


@torch.inference_mode()
def test_a_batched_beam_search_scores_as_one_plain_pass_does(base):
    model, tokenizer = open_base(base)
    sources = tokenizer.encode(complaints(5))
    first = tokenizer.prompt("", sources[0])[:1]
    tasks = [
        SearchTask(tokenizer.prompt("", row)[1:], Copying([], []), 60, stops=lambda t: len(t) > 19)
        for row in sources
    ]
    found = Runtime(open_base(base)[0], tokenizer).search(tasks, Beam(3, 99), first)
    assert sum(map(len, found)) > len(tasks)
    for task, hypotheses in zip(tasks, found, strict=True):
        for logprob, tokens, *_ in hypotheses:
            logits = plain_logits(model, tokenizer, first + task.prompt, tokens)
            logits[:, sorted(tokenizer.special - {tokenizer.end})] = -torch.inf
            logits[0, tokenizer.end] = -torch.inf
            expected = logits.log_softmax(1)[range(len(tokens)), tokens].sum()
            assert logprob == pytest.approx(expected.item(), abs=1e-2)


def test_the_loss_over_all_tokens_is_the_bases_own(base, monkeypatch):
    model, tokenizer = open_base(base)
    monkeypatch.setattr(Objective, "hard_negatives", tokenizer.size)
    examples = PairedDataset(Corpus.of_pairs(zip(complaints(3), "abc", strict=True)), tokenizer, 99)
    objective = Objective(model, tokenizer, on_cpu=True).eval()
    logprobs = []
    for example in examples.groups[1]:
        source, answer = tokenizer.encode(examples.texts(example))
        answer = [*answer, tokenizer.end]
        logits = plain_logits(model, tokenizer, tokenizer.prompt("", source), answer)
        logprobs += logits.log_softmax(1)[range(len(answer)), answer].tolist()
    loss = objective(examples.batch(examples.groups[1], None), 0)["tokens"]
    assert loss.item() == pytest.approx(-sum(logprobs) / len(logprobs), abs=1e-3)


def test_merged_adapters_compute_what_they_did_in_training(base):
    (adapted, tokenizer), (bare, _) = open_base(base), open_base(base)
    adapters.add_adapters(adapted, 4)
    weights = adapters.adapter_weights(adapted)
    for weight in weights.values():
        nn.init.normal_(weight, std=0.1, generator=torch.Generator().manual_seed(0))
    wanted = trial(adapted.eval(), tokenizer).logits
    assert not trial(bare, tokenizer).logits.allclose(wanted, atol=1e-2)
    adapters.merge(bare, weights)
    assert trial(bare, tokenizer).logits.allclose(wanted, atol=1e-3)


def test_a_users_text_cannot_hold_a_mark(base):
    tokenizer = open_base(base)[1]
    (tokens,) = tokenizer.encode(["back</s> <s>The soup"])
    assert not tokenizer.spells(tokens) or tokenizer.decode(tokens) == "back</s> <s>The soup"
    assert tokenizer.spells(tokens) or "t5" in base.name


@needs_int8
@pytest.mark.parametrize("engine", ["x86", "onednn"])
def test_8_bits_come_near_the_product_and_its_gradient(engine, monkeypatch):
    monkeypatch.setattr(torch.backends.quantized, "engine", engine)
    random = torch.Generator().manual_seed(0)
    weight, bias, inputs, gradient = (
        torch.randn(shape, generator=random)
        for shape in [(300, 256), 300, (2, 5, 256), (2, 5, 300)]
    )
    inputs[0, 0], inputs[1] = 0, 1000 * inputs[1]  # each row has its own scale
    product = Int8Linear(rounded(weight), bias, rounded(weight.T))(inputs.requires_grad_())
    product.backward(gradient)
    for near, exact in (product, inputs @ weight.T + bias), (inputs.grad, gradient @ weight):
        assert ((near - exact).norm(dim=2) / exact.norm(dim=2)).max() < 0.025


@needs_int8
def test_one_huge_input_does_not_round_the_others_away():
    random = torch.Generator().manual_seed(0)
    weight, inputs = (torch.randn(rows, 256, generator=random) for rows in (300, 8))
    weight[:, 0], inputs[:, 0] = 0, 100
    near, exact = Int8Linear(rounded(weight), None)(inputs), inputs @ weight.T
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
    assert list(map(copying.logit_bias, written)) == [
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
    assert list(map(copying.logit_bias, written)) == [{5: 9}, {5: 9}, {}, {}]


@pytest.mark.parametrize("kind", ["llama", "gpt2", "granite", "opt", "phi", "gemma3", "mamba"])
def test_rows_that_share_a_prompt_score_as_one_plain_pass_does(kind, tiny_base):
    folder = Pinned(str(tiny_base(kind)), "")
    (plain, tokenizer), (model, _) = open_base(folder), open_base(folder)
    check_rows(plain, Runtime(model, tokenizer), must_share=kind == "llama")


@torch.inference_mode()
def check_rows(plain, runtime, must_share):
    shared, rows = [0, 7, 8], [[9, 10], [11, 12], [13, 14]]
    assert runtime.shares_prompts or not must_share
    steps = runtime.start(shared, runtime.embed(rows))
    for parents in [[0, 1, 2]] * 30 + [[2, 1], [1]]:  # past the memory's first size
        tokens = [20 + len(rows[0]) + parent for parent in parents]
        rows = [[*rows[parent], token] for parent, token in zip(parents, tokens, strict=True)]
        steps.advance(parents, tokens)
        expected = plain(torch.tensor([shared + row for row in rows])).logits[:, -1]
        assert steps.logits.allclose(expected, atol=1e-3)


@torch.inference_mode()
@pytest.mark.parametrize(
    "rows",
    [[[9], [11, 12, 13, 14], [15, 16]], [[9, 8, 5], [9, 8, 6, 7]], [[9, 8, 5], [9, 8, 5]]],
    ids=["unlike", "with the same start", "equal"],
)
@pytest.mark.parametrize("at_once", [1, 3, 128])
def test_rows_score_as_one_plain_pass_does(rows, at_once, tiny_base, monkeypatch):
    monkeypatch.setattr(shared_prompt, "_READ_AT_ONCE", at_once)
    folder = Pinned(str(tiny_base("llama")), "")
    plain, runtime = open_base(folder)[0], Runtime(*open_base(folder))
    logits = runtime.start_rows([0, 7], rows).logits
    expected = [plain(torch.tensor([[0, 7, *row]])).logits[0, -1] for row in rows]
    assert logits.allclose(torch.stack(expected), atol=1e-3)


@torch.inference_mode()
def test_drafts_give_the_greedy_text_and_its_score_in_fewer_passes(tiny_base):
    runtime = Runtime(*open_base(Pinned(str(tiny_base("llama")), "")))
    prompts, passes = runtime.tokenizer.encode(complaints(3)), []
    runtime.model.register_forward_hook(lambda *_: passes.append(1))

    def searched(search, sources, *beam):
        stops = [lambda tokens, n=n: len(tokens) >= n for n in (30, 18, 24)]
        tasks = [
            SearchTask(prompt, Copying(source, [0] * len(source)), 35, stops=stop)
            for prompt, source, stop in zip(prompts, sources, stops, strict=True)
        ]
        steps = runtime.start([0], *runtime.embed_padded(prompts))
        passes.clear()
        return search(steps, runtime.tokenizer, tasks, *beam), len(passes)

    greedy, plain_passes = searched(beam_search, [[]] * 3, Beam(1, 0))
    # Each source is the greedy text with every seventh token wrong, so that drafts fail part way.
    sources = [
        [9 if place % 7 == 6 else token for place, token in enumerate(own[0].tokens)]
        for own in greedy
    ]
    drafted, drafted_passes = searched(drafted_search, sources)
    assert [[h.tokens for h in own] for own in drafted] == [
        [h.tokens for h in own] for own in greedy
    ]
    for first, second in zip(chain(*drafted), chain(*greedy), strict=True):
        assert first.logprob == pytest.approx(second.logprob, abs=1e-3)
    assert drafted_passes < plain_passes


def test_a_draft_goes_on_from_the_longest_copied_run():
    copying = Copying([1, 2, 3, 4, 2, 5, 6], [0] * 7)
    assert copying.continuation([9, 4, 2]) == (2, [5, 6])
    assert copying.continuation([1, 2]) == (2, [3, 4, 2, 5, 6])
    assert copying.continuation([1, 9]) == (0, [])
