"""LibreOffice opens our Word and ODT files, and its Accept All and Reject All give the two texts.

It starts slowly, so this runs only if LIBREOFFICE_PYTHON names a Python that has `uno`.
"""

import json
import os
import subprocess
from pathlib import Path

import pytest
from scripted import rewrite_file, thorough
from zipped import zipped
from zipped_samples import SAMPLES, fixed

PYTHON = os.environ.get("LIBREOFFICE_PYTHON")
SCRIPT = Path(__file__).parents[1] / "support" / "libreoffice_texts.py"


@pytest.mark.skipif(not PYTHON, reason="LIBREOFFICE_PYTHON is not set")
@pytest.mark.parametrize("suffix", [".docx", ".odt"])
def test_accepting_gives_the_rewrite_and_rejecting_gives_the_source(tmp_path, suffix):
    make, blocks, _ = SAMPLES[suffix]
    source = zipped(tmp_path / f"a{suffix}", make(fixed("".join(blocks))))
    pairs = [[source.with_stem(f"{name}{seed}") for name in "bc"] for seed in range(5)]
    for seed, (plain, tracked) in enumerate(pairs):
        rewrite_file(source, plain, thorough(seed))
        rewrite_file(source, tracked, thorough(seed), diff=True)
    command = [PYTHON, "-I", SCRIPT, tmp_path / "profile", source, *sum(pairs, [])]
    output = subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=600).stdout
    read = {Path(path): found for path, found in json.loads(output).items()}

    def characters(path, choice):
        return read[path][choice]["characters"]

    for plain, tracked in pairs:
        assert "penblend" in read[tracked]["Accept"]["authors"]
        assert "penblend" not in read[plain]["Accept"]["authors"]
        assert characters(tracked, "Accept") == characters(plain, "Accept")
        assert characters(tracked, "Accept") != characters(source, "Accept")
        assert characters(tracked, "Reject") == characters(source, "Reject")
