"""The README's examples, run as they are written, but briefly and with a scripted chat model."""

import re
import shlex
from pathlib import Path

from mock_chat import chatting
from scripted_chat import ScriptedBackend, use_word_models
from servers import serving
from toy import FLUENT_FLAGS, OPPOSITES, POLITE, reviews, styles_in, write_csv

from penblend.pretrained.prompts import PLAIN

ROOT = Path(__file__).parents[2]
README = (ROOT / "README.md").read_text(encoding="utf-8")


def turned(text):
    """Reverse a review, and put a word before any other text."""
    words = OPPOSITES | {good: bad for bad, good in OPPOSITES.items()}
    return " ".join(words.get(w, w) for w in text.split()) if styles_in(text) else f"Well, {text}"


def teaching(text, instruction, seed):
    return text if instruction.startswith(PLAIN.instruction) else turned(text)


def test_the_commands_and_the_python(cli, tiny_base, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    use_word_models(monkeypatch, lambda old, new: styles_in(old) != styles_in(new))
    backend = ScriptedBackend(lambda text, _: turned(text))
    monkeypatch.setattr("penblend.pretrained.engine.LocalBackend", lambda *_: backend)
    write_csv(tmp_path / "reviews.csv", reviews(600))
    write_csv(tmp_path / "test.csv", reviews(620)[600:])
    (tmp_path / "replies.txt").write_text("\n".join(new for _, new in POLITE))
    (tmp_path / "draft.md").write_text("# Notes\n\nWait outside.\n")
    commands = [
        shlex.split(line, comments=True)[1:] for line in re.findall("(?m)^penblend .*", README)
    ]
    assert {"train", "generate", "rewrite", "evaluate", "serve"} <= {c[0] for c in commands}
    with chatting(teaching) as teacher:
        small = ["--steps=100", "--base", tiny_base("llama", lines=True), "--teacher", teacher.url]
        for name, *arguments in commands:
            if name == "serve":
                with serving(*arguments) as server:
                    assert server.call("/")[0] == 200
                continue
            more = {"train": [*small, *FLUENT_FLAGS], "evaluate": ["--pool=5"]}.get(name, [])
            outcome = cli(name, *arguments, *([] if "tone" in arguments else more))
            assert outcome.status == 0, outcome.err
            assert name != "rewrite" or "unchanged" not in outcome.err
    assert (tmp_path / "warmer.md").read_text() == "# Notes\n\nWell, Wait outside.\n"
    (program,) = re.findall("(?s)```python\n(.*?)```", README)
    exec(program, {})
    assert styles_in(capsys.readouterr().out) == {"positive"}


def test_links_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "benchmarks/README.md"]:
        prose = re.sub("`[^`\n]+`", "", page.read_text(encoding="utf-8"))
        for link in re.findall(r"\]\(([^):]+)\)", prose):
            file, _, heading = link.partition("#")
            assert (target := page.parent / file if file else page).exists(), (page, link)
            if heading:
                titles = re.findall("(?m)^#+ (.*)", target.read_text(encoding="utf-8").lower())
                assert heading in [re.sub(r"[^\w -]", "", t).replace(" ", "-") for t in titles], (
                    link
                )
