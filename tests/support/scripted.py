"""Running `rewrite` on a file, with a function of the text in the model's place."""

import re
from collections import Counter
from random import Random
from types import SimpleNamespace

from penblend.cli.resumable import resumable
from penblend.cli.rewrite_document import rewrite_document
from penblend.cli.rewrite_job import RewriteJob
from penblend.cli.rewriter import Rewriter
from penblend.cli.showing import Showing
from penblend.cli.streams import CHUNKS
from penblend.corpus.layout import GUESS
from penblend.rewriting.results import Choice, Rewrite

_TOKEN = re.compile(r"(?:`[^`]*`|\$[^$]*\$|\{\{.*?\}\}|\S)+")
_NEW_WORDS = ["fine", "very good", "quite", "well,", "(truly)", "so"]


class _ScriptedRewriter(Rewriter):
    def identity(self):
        return {}

    def batch_sizes(self):
        return CHUNKS


class _WatchedJob(RewriteJob):
    """Its `reasons` counts the passages that came back unchanged, however many lines each has."""

    def closing_lines(self):
        return self.closing.lines()

    def _respelled(self, *arguments):
        for own in super()._respelled(*arguments):
            self.reasons.update([own.reason] if own.reason else [])
            yield own


def rewrite_file(source, output, reword, diff=False, as_text=False):
    """Return the finished job, whose `given` lists the texts that the model saw."""

    def rewrite(texts, **options):
        job.given += texts
        return [
            Rewrite(text, text, "unchanged", "the model made no change")
            if (new := reword(text)) == text
            else Rewrite(text, new, "rewritten", "", [Choice(new, 0)])
            for text in texts
        ]

    showing = Showing(output, json=False, diff=diff, scored=False)
    rewriter = _ScriptedRewriter(lambda: SimpleNamespace(rewrite=rewrite), {"n": 1})
    with resumable(output, resume=False) as destination:
        job = _WatchedJob(rewriter, showing, destination, source, GUESS, as_text)
        job.given, job.reasons = [], Counter()
        rewrite_document(job, source)
    return job


def rewritten(folder, name, text, reword, **options):
    """Return what a file with this text becomes, and the job."""
    (source := folder / name).write_bytes(text.encode())
    job = rewrite_file(source, output := folder / f"new-{name}", reword, **options)
    result = output.read_bytes().decode()
    output.unlink()
    return result, job


def thorough(seed):
    """Return a rewriter that replaces, drops and adds words, and moves clauses."""
    random = Random(seed)

    def reword(text):
        words, rate = [], random.random() / 2
        for word in _TOKEN.findall(text.removesuffix(".")):
            if word.isalpha() and random.random() < rate:
                words += random.choices(_NEW_WORDS, k=random.randrange(3))
            else:
                words += [random.choice(_NEW_WORDS)] * (random.random() < rate / 2) + [word]
        cut = random.randrange(len(words) + 1) * (random.random() < 0.3)
        return " ".join(words[cut:] + words[:cut] or ["fine"]) + "." * text.endswith(".")

    return reword
