"""An interrupted run ends exactly as an unbroken one."""

import errno
import os
import signal
import time
from pathlib import Path
from random import Random

import pytest
from commands import forked
from toy import SMALL_FLAGS, SMALL_SLOTS, reviews

import penblend
from penblend import PenblendError
from penblend.cli.progress import shown_progress
from penblend.inference.loading import suits_bfloat16
from penblend.storage import folders
from penblend.training.loop import Progress

pytestmark = pytest.mark.filterwarnings("ignore::penblend.PenblendWarning")

KILLS = int(os.environ.get("PENBLEND_TEST_KILLS", 4))
DATA = list(zip(*reviews(100), strict=True))
OPTIONS = {"recipe": "tiny", "steps": 30, "settings": SMALL_SLOTS}


def weights(folder):
    return (folder / "model.safetensors").read_bytes()


def interrupted(folder, at, **options):
    def stop(progress):
        if progress.step == at:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        penblend.train(*DATA, output=folder, on_progress=stop, **options)
    return folder


@pytest.mark.parametrize("recipe", ["tiny", "gmm-wae", "disentangled-vae", "separate-waes", "wae"])
def test_resuming_matches_an_unbroken_run(tmp_path, recipe):
    options = {"steps": 30, "recipe": recipe, "settings": SMALL_SLOTS | {"latent": 12}}
    penblend.train(*DATA, output=tmp_path / "whole", **options)
    broken = interrupted(tmp_path / "broken", 13, **options)
    assert weights(broken) != weights(tmp_path / "whole")
    penblend.train(*DATA, output=broken, resume=True, **options)
    assert weights(broken) == weights(tmp_path / "whole")
    assert not (broken / "resume.safetensors").exists()


def test_signals_at_random_moments(tmp_path, reviews_csv):
    def start(folder, *flags):
        # Saving after every step makes a kill likely to land in a save.
        flags = f"--steps={12 * (KILLS + 3)}", "--set=checkpoint_seconds=0", *flags
        return forked("train", reviews_csv, "-o", folder, *SMALL_FLAGS, *flags)

    def ending(process, errors):
        with errors:
            assert "Traceback" not in errors.read()
        process.join()
        return process.exitcode

    broken, random = tmp_path / "broken", Random(0)
    assert ending(*start(tmp_path / "whole")) == 0
    for stop in [signal.SIGTERM, signal.SIGINT, *[signal.SIGKILL] * KILLS]:
        process, errors = start(broken, "--resume")
        assert any(line.startswith("Step") for line in errors)
        time.sleep(random.uniform(0, 0.15))
        os.kill(process.pid, stop)
        assert ending(process, errors) in (-signal.SIGKILL, 130)
        assert penblend.load(broken).styles == ["negative", "positive"]
    assert ending(*start(broken, "--resume")) == 0
    assert weights(broken) == weights(tmp_path / "whole")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["broken", "whole"]


def test_a_crash_between_the_two_renames_keeps_the_last_model(tmp_path, monkeypatch):
    folder, rename = interrupted(tmp_path / "m", 5, **OPTIONS), Path.rename

    def crash(path, target):
        if path.name.endswith("staging"):
            raise SystemExit
        return rename(path, target)

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Path, "rename", crash)
        penblend.train(*DATA, output=folder, resume=True, **OPTIONS)
    assert not folder.exists()
    assert penblend.load(folder).styles == ["negative", "positive"]
    steps = []
    penblend.train(*DATA, output=folder, resume=True, on_progress=steps.append, **OPTIONS)
    assert steps[0].step == 6
    assert list(tmp_path.iterdir()) == [folder]


def test_a_full_disk_keeps_the_last_model(tmp_path, monkeypatch):
    folder = interrupted(tmp_path / "m", 5, **OPTIONS)
    before = weights(folder)

    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(folders.os, "fsync", full)
    with pytest.raises(PenblendError, match="No space left"):
        penblend.train(*DATA, output=folder, resume=True, **OPTIONS)
    assert weights(folder) == before
    assert list(tmp_path.iterdir()) == [folder]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"resume": False}, "already exists"),
        ({"styles": DATA[1][::-1]}, "other data"),
        ({"seed": 1}, "seed was 0, and is now 1"),
        ({"steps": 40}, "steps was 30"),
        ({"settings": SMALL_SLOTS | {"hidden": 20}}, "hidden was 48"),
    ],
)
def test_another_run_is_refused_and_overwrites_nothing(tmp_path, change, cause):
    folder = interrupted(tmp_path / "m", 2, **OPTIONS)
    before = weights(folder)
    with pytest.raises(PenblendError, match=cause):
        penblend.train(
            DATA[0], **{"styles": DATA[1], "output": folder, "resume": True} | OPTIONS | change
        )
    assert weights(folder) == before


def test_two_runs_cannot_share_a_folder(tmp_path):
    with folders.exclusive(tmp_path / "m"), pytest.raises(PenblendError, match="Another run"):
        penblend.train(*DATA, output=tmp_path / "m", **OPTIONS)


@pytest.mark.parametrize("is_mount", [True, False], ids=["mount point", "bind mount"])
def test_a_folder_that_cannot_be_renamed_is_saved_in_place(tmp_path, monkeypatch, is_mount):
    (folder := tmp_path / "m").mkdir()
    (folder / "lost+found").mkdir()
    rename, write = Path.rename, folders._write_through

    def busy(path, target):
        if path == folder:
            raise OSError(errno.EBUSY, os.strerror(errno.EBUSY))
        return rename(path, target)

    def crash(path, content):
        if path == folder / "config.json":
            raise SystemExit
        write(path, content)

    monkeypatch.setattr(Path, "rename", busy)
    monkeypatch.setattr(os.path, "ismount", lambda path: is_mount and path == folder)
    first = penblend.load(interrupted(folder, 5, **OPTIONS)).fingerprint
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(folders, "_write_through", crash)
        penblend.train(*DATA, output=folder, resume=True, **OPTIONS)
    assert penblend.load(folder).fingerprint != first
    penblend.train(*DATA, output=folder, resume=True, **OPTIONS)
    assert penblend.load(folder).fingerprint == penblend.train(*DATA, **OPTIONS).fingerprint
    assert not [*folder.glob(".*"), *folder.glob("resume*"), *tmp_path.glob(".*")]


def test_a_signal_waits_for_a_step_but_not_for_the_closing_score(request):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    with shown_progress("Saving.") as report:
        report(Progress(1, 0.5, {}))
        signal.raise_signal(signal.SIGINT)
        with pytest.raises(KeyboardInterrupt):
            report(Progress(2, 0.6, {}))
    with shown_progress("Saving.") as report:
        report(Progress(3, 1, {}))
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)


@pytest.mark.skipif(not suits_bfloat16(512), reason="this CPU has no bfloat16")
def test_a_run_in_bfloat16_learns_and_resumes_exactly(tmp_path, monkeypatch):
    options = {"steps": 40, "recipe": "dae", "settings": SMALL_SLOTS}
    exact = penblend.train(*DATA, **options)
    monkeypatch.setattr("penblend.tiny.training.trainable.suits_bfloat16", bool)
    losses = []
    whole = penblend.train(*DATA, on_progress=lambda p: losses.append(p.losses), **options)
    assert losses[-1]["tokens"] < 0.7 * losses[0]["tokens"]
    folder = interrupted(tmp_path / "m", 13, **options)
    resumed = penblend.train(*DATA, output=folder, resume=True, **options)
    assert resumed.fingerprint == whole.fingerprint != exact.fingerprint
