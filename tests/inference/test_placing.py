"""Getting a model ready on this machine: its rounded weights, its memory and its device."""

import copy
import json
import os
import sys
from contextlib import nullcontext
from functools import cache
from types import SimpleNamespace

import psutil
import pytest
import torch
from safetensors.torch import load_file, save_file

from penblend import PenblendError
from penblend.inference import devices, int8, memory, precision, rounding_cache
from penblend.inference.downloads import Pinned, check_memory
from penblend.inference.int8 import Int8Linear, has_int8, rounded
from penblend.inference.loading import load_encoder, open_base
from penblend.inference.phases import displayed_by
from penblend.inference.runtime import Runtime

needs_int8 = pytest.mark.skipif(not has_int8(), reason="oneDNN needs an x86 CPU with AVX2")


@pytest.fixture
def wide_base(tiny_base, tmp_path, tmp_path_factory, monkeypatch):
    """Give a function that opens a base in 16 bits, wide enough to be rounded."""
    monkeypatch.setattr(rounding_cache, "_root", lambda: tmp_path)
    model, tokenizer = open_base(Pinned(str(tiny_base("llama")), ""))
    model.config.update({"hidden_size": 256, "intermediate_size": 256, "head_dim": 128})

    @cache
    def saved(seed):
        with torch.random.fork_rng([]):
            torch.manual_seed(seed)
            wide = type(model)(copy.deepcopy(model.config))
        wide.bfloat16().save_pretrained(folder := tmp_path_factory.mktemp("wide"))
        tokenizer.inner.save_pretrained(folder)
        return Pinned(str(folder), "")

    return lambda seed=0: open_base(saved(seed), as_stored=True)


@pytest.fixture
def load(wide_base, monkeypatch):
    """Give a function that returns a stock model's logits, and whether it had to be rounded."""
    roundings = []
    monkeypatch.setattr(int8, "rounded", lambda weight: roundings.append(1) or rounded(weight))

    def loaded(seed=0):
        roundings.clear()
        return next_logits(Runtime(*wide_base(seed), is_stock=True)), bool(roundings)

    return loaded


@torch.inference_mode()
def next_logits(runtime):
    return runtime.start([0, 7], runtime.embed([[9, 10]])).logits


def exact_logits(wide_base):
    return wide_base()[0].float()(torch.tensor([[0, 7, 9, 10]])).logits[:, -1]


@needs_int8
def test_rounded_weights_are_kept_for_the_same_base_and_remade_if_damaged(load, tmp_path):
    (first, was_rounded), (again, was_rounded_again) = load(), load()
    assert first.equal(again) and was_rounded and not was_rounded_again
    (kept,) = tmp_path.iterdir()
    (file := next(kept.glob("*.safetensors"))).write_bytes(file.read_bytes()[:999])
    found = [(logits.equal(first), anew) for logits, anew in (load(), load(), load(1), load())]
    assert found == [(True, True), (True, False), (False, True), (True, False)]


@needs_int8
def test_a_base_that_changed_in_one_row_is_rounded_again_in_place_of_the_old(
    load, wide_base, tmp_path
):
    before, _ = load()
    model, _ = wide_base()
    model.get_output_embeddings().weight[-1] *= -1
    model.save_pretrained(model.name_or_path)
    assert load()[0][0, -1].item() == pytest.approx(-before[0, -1].item(), rel=0.01)
    assert len(list(tmp_path.iterdir())) == 1


@needs_int8
def test_an_upgrade_keeps_the_weights_and_tries_the_attention_again(load, monkeypatch):
    trials, can_share = [], Runtime._can_share
    monkeypatch.setattr(Runtime, "_can_share", lambda self: trials.append(1) or can_share(self))
    first, _ = load()
    monkeypatch.setattr(rounding_cache, "version", lambda package: "99.0")
    monkeypatch.setattr("transformers.configuration_utils.__version__", "99.0")
    assert [(logits.equal(first), anew) for logits, anew in (load(), load())] == [(True, False)] * 2
    assert len(trials) == 2


@needs_int8
def test_outdated_folders_go_and_those_of_other_processes_stay(load, tmp_path):
    for name in "released/prompts", "later", ".being-written", ".abandoned":
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "released/index.json").write_text(json.dumps({"layers": [], "notes": {}}))
    (tmp_path / "released/prompts/0a1b").write_bytes(b"keys and values")
    (tmp_path / "later/index.json").write_text(json.dumps({"version": 99}))
    os.utime(tmp_path / ".abandoned", (0, 0))
    load()
    left = {folder.name for folder in tmp_path.iterdir() if len(folder.name) < 64}
    assert left == {"later", ".being-written"}


@needs_int8
def test_a_process_that_rounds_second_uses_the_first_ones_folder(load, tmp_path, monkeypatch):
    def overtaken(*arguments, **options):
        monkeypatch.setattr(rounding_cache, "round_layers", int8.round_layers)
        first.extend([load()[0], next(tmp_path.glob("[!.]*")).stat().st_ino])
        int8.round_layers(*arguments, **options)

    first = []
    monkeypatch.setattr(rounding_cache, "round_layers", overtaken)
    assert load()[0].equal(first[0])
    assert [folder.stat().st_ino for folder in tmp_path.iterdir()] == first[1:]


@needs_int8
def test_a_disk_that_cannot_be_written_costs_only_the_cache(load, tmp_path, monkeypatch):
    expected, _ = load()
    (tmp_path / "file").touch()
    monkeypatch.setattr(rounding_cache, "_root", lambda: tmp_path / "file/rounded")
    assert load()[0].equal(expected)


@needs_int8
def test_a_prompt_leaves_nothing_on_the_disk(wide_base, tmp_path):
    ready = Runtime(*wide_base(), is_stock=True)
    before = {*tmp_path.rglob("*")}
    next_logits(ready)
    assert {*tmp_path.rglob("*")} == before


@needs_int8
def test_rounding_and_loading_count_their_layers(wide_base):
    counts = {}

    def display(name, unit, total):
        return nullcontext(counts.setdefault((name, unit, total), []).append)

    with displayed_by(display):
        model = Runtime(*wide_base(), is_stock=True).model
    layers = sum(isinstance(layer, Int8Linear) for layer in model.modules())
    for doing in "Rounding", "Loading":
        assert sum(counts[f"{doing} the chat model", "layers", layers]) == layers > 0
    assert all(sum(counted) == (total or 0) for (*_, total), counted in counts.items())


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux is asked to release pages")
@pytest.mark.parametrize("is_edited", [False, True])
def test_a_pass_leaves_little_of_the_files_resident_and_loses_no_edit(tmp_path, is_edited):
    model = torch.nn.Sequential(*(torch.nn.Linear(2048, 2048) for _ in "12")).requires_grad_(False)
    save_file(model.state_dict(), file := tmp_path.resolve() / "model.safetensors")
    model.load_state_dict(load_file(file), assign=True)
    model.name_or_path = tmp_path
    if is_edited:
        model[0].weight.neg_()
    expected = model(torch.ones(2048))
    with memory.released_in_turn(model):
        model(torch.ones(2048))
    resident = sum(m.rss for m in psutil.Process().memory_maps() if m.path == str(file))
    assert is_edited or resident < file.stat().st_size / 2
    assert model(torch.ones(2048)).equal(expected)


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Stand in for a machine with 2 GB available of 16, and no swap."""
    monkeypatch.setattr(
        psutil, "virtual_memory", lambda: SimpleNamespace(available=2e9, total=16e9)
    )
    monkeypatch.setattr(psutil, "swap_memory", lambda: SimpleNamespace(free=0))
    monkeypatch.setattr(memory, "_OUR_GROUPS", tmp_path / "cgroup")
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)


@pytest.mark.parametrize(
    "group, folder, file, usage",
    [
        ("0::/", ".", "memory.max", "anon"),
        ("0::/pod/container", "pod", "memory.max", "anon"),
        ("4:memory:/docker/unseen", "memory", "memory.limit_in_bytes", "total_rss"),
    ],
)
def test_a_containers_limit_counts_but_not_its_cached_files(
    machine, tiny_base, tmp_path, group, folder, file, usage
):
    (tmp_path / "cgroup").write_text(f"1:cpu:/\n{group}\n")
    (tmp_path / folder).mkdir(exist_ok=True)
    (tmp_path / folder / "memory.stat").write_text(f"{usage} 100\nfile 800\n")
    (tmp_path / folder / file).write_text("max\n")
    assert memory.available_memory() == 2e9
    (tmp_path / folder / file).write_text("1000\n")
    assert memory.available_memory() == 900
    with pytest.raises(PenblendError, match="container's limit"):
        check_memory(Pinned(str(tiny_base("llama")), ""))


def test_a_mac_can_make_room_up_to_all_its_memory(machine, monkeypatch):
    monkeypatch.setattr(memory, "sys", SimpleNamespace(platform="darwin"))
    assert (memory.available_memory(), memory.available_memory(with_swap=True)) == (2e9, 16e9)


@pytest.mark.parametrize(
    "seconds, room, wanted",
    [
        ((1, 0.9, 0.6), 1e10, torch.bfloat16),
        ((20, 1, 2), 1e10, torch.float16),
        ((20, 20, 1), 1e10, torch.float32),
        ((20, 20, 1), 0, torch.bfloat16),
    ],
)
def test_with_no_8_bit_operations_a_model_takes_the_fastest_type_that_fits(
    wide_base, monkeypatch, seconds, room, wanted
):
    timed = dict(zip((torch.bfloat16, torch.float16, torch.float32), seconds, strict=True))
    monkeypatch.setattr(int8, "_kernel_maker", lambda: None)
    monkeypatch.setattr(precision, "_product_seconds", timed.get)
    monkeypatch.setattr(devices, "available_memory", lambda: room)
    ready = Runtime(*wide_base(), is_stock=True)
    assert {weight.dtype for weight in ready.model.parameters()} == {wanted}
    assert {buffer.dtype for buffer in ready.model.buffers()} == {torch.float32}
    assert next_logits(ready).allclose(exact_logits(wide_base), atol=0.05)


def test_every_type_can_be_timed():
    assert {*precision.faster_than_bfloat16()} <= {torch.float16, torch.float32}


@pytest.fixture(params=["sound", "small", "failing", "wrong"])
def gpu(request, monkeypatch):
    """Stand the CPU in for a GPU of this kind."""

    def to(tensor, *arguments, usual=torch.Tensor.to, **options):
        if not arguments or not isinstance(arguments[0], str) or arguments[0] != "cuda":
            return usual(tensor, *arguments, **options)
        if kind == "failing":
            raise RuntimeError("CUDA error: no kernel image is available")
        return usual(
            tensor * torch.nan if kind == "wrong" and tensor.ndim == 2 else tensor, *arguments[1:]
        )

    kind = request.param
    monkeypatch.setattr(torch.Tensor, "to", to)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda emulated: False)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda: (1e9 if kind == "small" else 1e10, 0))
    return kind


def test_auto_takes_a_gpu_only_if_it_passes_a_trial(gpu, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(devices, "_works", devices._works.__wrapped__)
    state = torch.get_rng_state()
    assert devices.chosen_device("auto") == ("cuda" if gpu == "sound" else "cpu")
    assert torch.get_rng_state().equal(state)


def test_a_model_that_does_not_fit_or_work_on_the_gpu_runs_on_the_cpu(gpu, wide_base, caplog):
    caplog.set_level("INFO", "penblend")
    ready = Runtime(*wide_base(), "cuda", is_stock=True)
    assert (ready.model.dtype == torch.float16) == (gpu == "sound")
    assert ("Not using cuda" in caplog.text) == (gpu != "sound")
    assert next_logits(ready).allclose(exact_logits(wide_base), atol=0.1)


@pytest.mark.parametrize("kind", ["bart", "mamba"])
def test_other_kinds_of_model_are_tried_on_the_gpu_too(gpu, tiny_base, kind):
    ready = Runtime(*open_base(Pinned(str(tiny_base(kind)), "")), "cuda")
    assert ready.model.dtype == (torch.float16 if gpu == "sound" else torch.float32)


def test_an_encoder_is_tried_on_the_gpu_too(gpu, tiny_base, caplog):
    caplog.set_level("INFO", "penblend")
    model, _ = load_encoder(Pinned(str(tiny_base("llama")), ""), "cuda")
    assert ("Not using cuda" in caplog.text) == (gpu != "sound")
    assert all(weight.isfinite().all() for weight in model.parameters())
