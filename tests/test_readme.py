"""The README's examples, run as they are written but for the time that they train."""

import re
import shlex
from pathlib import Path

from servers import serving
from toy import FLUENT_FLAGS, SMALL_FLAGS, complaints, praised, reviews, styles_in, write_csv

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text(encoding="utf-8")


def test_the_commands_and_the_python(cli, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_csv(tmp_path / "reviews.csv", reviews(400))
    write_csv(tmp_path / "test.csv", reviews(420)[400:])
    pairs = [(text, praised(text)) for text in complaints(400)]
    write_csv(tmp_path / "pairs.csv", pairs, ("source", "target"))
    commands = [
        shlex.split(line, comments=True)[1:] for line in re.findall("(?m)^penblend .*", README)
    ]
    assert {"train", "generate", "rewrite", "evaluate", "serve"} <= {c[0] for c in commands}
    for name, *arguments in commands:
        if name == "serve":
            with serving(*arguments) as server:
                assert server.call("/")[0] == 200
            continue
        base = (
            ROOT
            / "tests/fixtures/format-2"
            / ("base" if "pairs.csv" in arguments else "causal-base")
        )
        small = [f"--base={base}", *FLUENT_FLAGS] if "fluent" in arguments else SMALL_FLAGS
        shorter = {"train": ["--steps=300", *small], "evaluate": ["--pool=5"]}.get(name, [])
        outcome = cli(name, *arguments, *shorter)
        assert outcome.status == 0, outcome.err
        assert name != "rewrite" or "positive" in styles_in(outcome.out)
    (program,) = re.findall("(?s)```python\n(.*?)```", README)
    exec(program, {})
    assert styles_in(capsys.readouterr().out) == {"positive"}


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md"), ROOT / "benchmarks/README.md"]:
        prose = re.sub("`[^`\n]+`", "", page.read_text(encoding="utf-8"))
        for link in re.findall(r"\]\(([^):]+)\)", prose):
            file, _, heading = link.partition("#")
            assert (target := page.parent / file if file else page).exists(), (page, link)
            if heading:
                titles = re.findall("(?m)^#+ (.*)", target.read_text(encoding="utf-8").lower())
                assert heading in [re.sub(r"[^\w -]", "", t).replace(" ", "-") for t in titles], (
                    link
                )
