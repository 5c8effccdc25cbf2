import json
import signal
import subprocess
import sys

import numpy as np
import pytest
import torch
from toy import SMALL_FLAGS, SMALL_SLOTS, reviews, styles_in

import penblend
from penblend import PenblendError
from penblend.tiny.training.objective import Objective

STEPS = 225  # of two batches each, so as much data as the one-process model's 450


def last_validation(folder):
    return json.loads((folder / "metrics.jsonl").read_text().splitlines()[-1])["validation"]


@pytest.fixture(scope="module")
def under_torchrun(tmp_path_factory, reviews_csv):
    """The folder, and the fingerprint of the model that each process was left with."""
    root = tmp_path_factory.mktemp("workers")
    script = root / "script.py"
    script.write_text(
        "import atexit, os, pathlib, penblend\n"
        "names = lambda: [p.read_text() for p in pathlib.Path('/proc/self/task').glob('*/comm')]\n"
        "atexit.register(lambda: pathlib.Path(f'threads{os.getpid()}').write_text(str(names())))\n"
        f"model = penblend.train({str(reviews_csv)!r}, steps={STEPS}, settings={SMALL_SLOTS},"
        " recipe='tiny', output='m', device='cpu')\n"
        "pathlib.Path(os.environ['RANK']).write_text(model.fingerprint)\n"
    )
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone"]
    command = [*torchrun, "--local-addr=127.0.0.1", "--nproc-per-node=2", script]
    subprocess.run(command, cwd=root, check=True, timeout=200)
    return root / "m", [(root / rank).read_text() for rank in "01"]


def test_two_processes_end_equal_and_learn_as_well_as_one(
    under_torchrun, model_folder, unseen_negatives
):
    folder, fingerprints = under_torchrun
    model = penblend.load(folder)
    assert fingerprints == [model.fingerprint] * 2
    assert last_validation(folder)["tokens"] < 1.1 * last_validation(model_folder)["tokens"]
    results = model.rewrite(unseen_negatives, "positive")
    assert np.mean([styles_in(result.text) == {"positive"} for result in results]) >= 0.9


@pytest.mark.skipif(sys.platform != "linux", reason="threads are listed through /proc")
def test_the_groups_threads_end_before_python_does(under_torchrun):
    """One that outlives it sometimes aborts a process whose training had succeeded."""
    left = [path.read_text() for path in under_torchrun[0].parent.glob("threads*")]
    assert len(left) == 2 and not any("gloo" in names for names in left)


def test_a_stopped_team_resumes_to_the_same_weights(under_torchrun, reviews_csv, tmp_path, cli):
    arguments = [
        "train",
        reviews_csv,
        "-o",
        tmp_path / "m",
        f"--steps={STEPS}",
        "--device=cpu",
        *SMALL_FLAGS,
    ]
    command = [sys.executable, "-m", "penblend", *arguments, "--processes=2"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("Step"))
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert "Unfinished" in cli("inspect", tmp_path / "m").out
    assert "processes was 2" in cli(*arguments, "--resume").err
    subprocess.run([*command, "--resume"], check=True, timeout=200)
    assert penblend.load(tmp_path / "m").fingerprint == under_torchrun[1][0]


def test_a_missing_device_is_named(reviews_csv):
    absent = "mps" if torch.cuda.is_available() else "cuda"
    with pytest.raises(PenblendError, match=f"no {absent} device"):
        penblend.train(reviews_csv, recipe="tiny", device=absent)


@pytest.mark.filterwarnings("ignore::penblend.PenblendWarning")
@pytest.mark.parametrize("case", ["tiny", "pairs", "gmm-wae", "disentangled-vae"])
def test_a_step_makes_its_tensors_on_the_models_device(case, monkeypatch):
    """With another default device, a tensor made without naming one cannot join the rest."""
    forward, seen = Objective.forward, []

    def elsewhere(self, batch, progress):
        with torch.device("meta"):
            losses = forward(self, batch, progress)
        seen.extend(loss.device.type for loss in losses.values())
        return losses

    monkeypatch.setattr(Objective, "forward", elsewhere)
    texts, styles = zip(*reviews(60), strict=True)
    data = [[(text, text.lower()) for text in texts]] if case == "pairs" else [texts, styles]
    options = {"recipe": "tiny" if case == "pairs" else case}
    penblend.train(*data, steps=3, settings=SMALL_SLOTS | {"latent": 12}, device="cpu", **options)
    assert set(seen) == {"cpu"}


def test_more_processes_than_gpus_are_refused(monkeypatch, reviews_csv):
    monkeypatch.setenv("LOCAL_WORLD_SIZE", "3")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    with pytest.raises(PenblendError, match="3 processes need a GPU each, and there are 2"):
        penblend.train(reviews_csv, recipe="tiny", steps=1, device="cuda")
