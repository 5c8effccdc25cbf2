"""A full disk gets one line that names the file and the remedy, and so does a huge workbook."""

import resource
import shutil
import sys
import zipfile
from contextlib import contextmanager
from pathlib import Path

import openpyxl
import pytest
from toy import SMALL_FLAGS, complaints

from penblend import PenblendError
from penblend.rewriting import job
from penblend.rewriting.batches import BatchSizes
from penblend.text.documents import limits

REMEDY = "Free some space, or write to another disk."


@contextmanager
def room_for(size):
    """No file of this process can then grow past `size` bytes."""
    soft, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, hard))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, (soft, hard))


@pytest.mark.parametrize(("flags", "full"), [([], "out.txt.journal"), (["--json"], "out.txt")])
def test_rewrite_goes_on_once_there_is_room(cli, model_folder, tmp_path, monkeypatch, flags, full):
    monkeypatch.setattr(job, "CHUNKS", BatchSizes(10, 10))
    output = tmp_path / "out.txt"
    command = ["rewrite", model_folder, "--to=positive", "--plain", *flags, *complaints(60)]
    with room_for(6000):
        (line,) = cli(*command, "-o", output).err.splitlines()
    assert line.startswith(f"error: Cannot write {tmp_path / full}: File too large. {REMEDY}")
    assert "--resume" in line
    assert cli(*command, "-o", output, "--resume").err.startswith("Resuming")
    assert output.read_text() == cli(*command).out
    assert list(tmp_path.iterdir()) == [output]


def test_the_other_commands_name_their_file(cli, model_folder, reviews_csv, tmp_path):
    output = tmp_path / "out.csv"
    for size, command, name in [
        (50, ["generate", model_folder], f"{output}: "),
        (500, ["augment", reviews_csv, "--text=text"], "a temporary file in "),
        (500, ["train", reviews_csv, *SMALL_FLAGS], "a temporary file in "),
    ]:
        with room_for(size):
            (line,) = cli(*command, "-o", output).err.splitlines()
        assert line.startswith(f"error: Cannot write {name}") and "Free some space" in line
    assert not list(tmp_path.iterdir())


def test_saving_over_a_model_names_its_folder_and_keeps_it(model, model_folder, tmp_path):
    folder = shutil.copytree(model_folder, tmp_path / "m")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    for target in folder, tmp_path / "new":
        with room_for(100), pytest.raises(PenblendError) as caught:
            model.save(target, overwrite=True)
        assert str(caught.value) == f"Cannot write {target}: File too large. {REMEDY}"
    assert list(tmp_path.iterdir()) == [folder]
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="This system has no /dev/full.")
def test_standard_output_is_named_and_not_tried_again(cli, model_folder, monkeypatch):
    with open("/dev/full", "w") as full, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", full)
        outcome = cli("generate", model_folder)
        full.flush()  # as Python does when it exits
    message = f"error: Cannot write standard output: No space left on device. {REMEDY}\n"
    assert (outcome.status, outcome.err) == (1, message)


@pytest.mark.parametrize("suffix", [".xlsx", ".ods"])
def test_a_workbook_that_unpacks_to_too_much_is_refused(cli, tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1_000_000)
    with zipfile.ZipFile(path := tmp_path / f"a{suffix}", "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("content.xml", " " * 2_000_000)
    assert f"{path} unpacks to 2 MB" in cli("inspect", path).err


def test_a_workbook_whose_parts_cannot_be_unpacked_is_refused(cli, tmp_path):
    openpyxl.Workbook().save(path := tmp_path / "a.xlsx")
    content = path.read_bytes()
    path.write_bytes(content[:46] + b"\xff" * 40 + content[86:])
    assert f"{path} is not a readable workbook" in cli("inspect", path).err
