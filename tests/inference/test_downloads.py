"""Fetching a pretrained model into an empty cache, from the Hub and from poorer mirrors of it."""

import re
import shutil
from contextlib import nullcontext
from pathlib import Path

import pytest
from huggingface_hub import constants

from penblend import PenblendError
from penblend.cli import progress
from penblend.inference import downloads, loading
from penblend.inference.downloads import Pinned, check_memory, download, later_download, pinned
from penblend.inference.loading import digest, open_base
from penblend.inference.phases import BYTES, displayed_by

NAME = "someone/sharded"


@pytest.fixture(scope="module")
def sharded(tiny_base, tmp_path_factory):
    folder = shutil.copytree(tiny_base("llama", lines=True), tmp_path_factory.mktemp("in") / "m")
    model, _ = open_base(Pinned(str(tiny_base("llama", lines=True)), ""))
    (whole := folder / "model.safetensors").unlink()
    model.save_pretrained(folder, max_shard_size=sum(w.nbytes for w in model.parameters()) // 2)
    assert not whole.exists()
    return folder


@pytest.fixture
def files(hub, sharded):
    files = {path.name: path.read_bytes() for path in sharded.iterdir()}
    hub.repos[NAME] = {"private": False, "files": files}
    return files


@pytest.fixture(params=["the Hub", "plain 404s", "no listing"])
def mirror(request, hub, files):
    hub.is_mirror, hub.lists_files = request.param != "the Hub", request.param != "no listing"
    return hub


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_a_sharded_model_comes_into_an_empty_cache_and_then_opens_with_no_request(
    mirror, sharded, caplog
):
    check_memory(model := pinned(NAME))
    assert "downloads 1 MB" in later_download(model)
    assert digest(open_base(model)[0]) == digest(open_base(Pinned(str(sharded), ""))[0])
    mirror.asked.clear()
    check_memory(model)
    open_base(model)
    assert not later_download(model) and not mirror.asked
    assert caplog.messages == [f"Downloading {NAME}, which is 1 MB."]


@pytest.mark.parametrize("kind", ["tokenizer_config.json", "model-00002"])
def test_a_download_that_was_cut_off_is_never_taken_for_whole_and_goes_on(
    mirror, files, kind, monkeypatch
):
    mirror.failing = {lost := next(file for file in files if file.startswith(kind))}
    with pytest.raises(PenblendError, match=f"Cannot download {lost} of .*{NAME}"):
        download(model := pinned(NAME))
    with monkeypatch.context() as patch, pytest.raises(PenblendError, match=lost):
        patch.setattr(constants, "HF_HUB_OFFLINE", True)
        download(model)
    mirror.failing, mirror.asked = set(), []
    assert contents(download(model)) == files
    assert len({*mirror.asked}) < len(files) - 2


def test_a_size_that_cannot_be_had_is_left_unsaid(hub, files, caplog):
    hub.lists_files = hub.gives_sizes = False
    check_memory(model := pinned(NAME))
    assert "downloads the chat model" in later_download(model)
    assert contents(download(model)) == files
    assert caplog.messages == [f"Downloading {NAME}."]


def test_what_another_program_cached_opens_offline_unless_a_part_is_missing(files, monkeypatch):
    folder = Path(download(model := pinned(NAME)))
    shutil.rmtree(folder.parents[1] / "trees")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert download(model) == str(folder)
    for part in next(folder.glob("model-00002*")), folder / "tokenizer.json":
        part.rename(aside := folder.parent / "aside")
        with pytest.raises(PenblendError, match="(?i)offline"):
            download(model)
        aside.rename(part)


def test_a_folder_that_lacks_a_shard_is_refused(sharded, tmp_path):
    folder = shutil.copytree(sharded, tmp_path / "m")
    (shard := next(folder.glob("model-00002*"))).unlink()
    with pytest.raises(PenblendError, match=shard.name):
        pinned(str(folder))


def test_every_byte_of_a_download_is_counted(mirror):
    counts, totals = [], []

    def display(name, unit, total):
        totals.append((name, unit, total))
        return nullcontext(counts.append)

    with displayed_by(display):
        download(pinned(NAME))
    assert totals == [("Downloading sharded", BYTES, sum(counts))]


def test_python_shows_a_downloads_bar_on_a_terminal(files, capsys, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    download(pinned(NAME))
    assert re.search("Downloading sharded: 100%", capsys.readouterr().err)


def test_a_command_reports_a_download_in_place_of_its_job(hub, files, cli, monkeypatch):
    def fetch_once_reported(*arguments, fetch=downloads.fetch):
        assert len(arguments) < 4 or reported.wait(30)
        return fetch(*arguments)

    def status(meter, status=progress.Meter.status):
        if (said := status(meter)).startswith("Downloading"):
            reported.set()
        return said

    reported = progress.threading.Event()
    monkeypatch.setattr(progress, "_SHORTEST_SILENCE", 0.01)
    monkeypatch.setattr(progress.Meter, "status", status)
    monkeypatch.setattr(downloads, "fetch", fetch_once_reported)
    said = cli("rewrite", "--as=warm", "--plain", f"--teacher={NAME}", "Go away.").err
    assert re.search(r"Downloading sharded: 0 MB of 1 MB, 0:\d\d so far", said)


def test_a_base_is_looked_for_once(sharded, monkeypatch):
    calls = []
    monkeypatch.setattr(loading, "download", lambda model: calls.append(model) or download(model))
    open_base(Pinned(str(sharded), ""))
    assert len(calls) == 1


def test_a_server_is_recommended_only_for_a_missing_chat_model(hub):
    with pytest.raises(PenblendError, match=downloads.ENTAILMENT_MODEL) as refusal:
        download(pinned(downloads.ENTAILMENT_MODEL))
    assert "--server" not in str(refusal.value)
    with pytest.raises(PenblendError, match="(?s)chat model 'someone/chat'.*--server"):
        check_memory(Pinned("someone/chat", "0" * 40))
