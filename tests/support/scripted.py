"""Running `rewrite` on a file, with a function of the text in the model's place."""

import re
from collections import Counter
from random import Random
from types import SimpleNamespace
from unittest.mock import patch

from penblend.corpus.layout import Layout
from penblend.rewriting import lines
from penblend.rewriting.folders import readable_input
from penblend.rewriting.formats import Formats
from penblend.rewriting.resumable import resumable
from penblend.text.faults import Fault, Kind

_TOKEN = re.compile(r"(?:`[^`]*`|\$[^$]*\$|\{\{.*?\}\}|\S)+")
_NEW_WORDS = ["fine", "very good", "quite", "well,", "(truly)", "so"]


def rewrite_file(source, output, reword, diff=False, encoding=None, **options):
    """Return the finished job. `given` lists the texts that the model saw, and `reasons` counts
    the passages that came back unchanged, however many lines each has. `context` is the document's.
    """
    job, respelled = SimpleNamespace(given=[], reasons=Counter()), lines.respelled

    def verdict(text):
        if not text:
            return {}, None
        job.given.append(text)
        return ({}, Fault(Kind.NO_CHANGE)) if (new := reword(text)) == text else ({new: 0}, None)

    def rewrite(texts, context):
        job.context = context
        return map(verdict, texts)

    def watched(*arguments):
        choices, fault = respelled(*arguments)
        job.reasons.update([fault.kind.value] if fault else [])
        return choices, fault

    with resumable(output, resume=False), patch.object(lines, "respelled", watched):
        layout = Layout(encoding=encoding)
        formats = Formats(layout=layout, output=output, diff=diff, **options)
        content = readable_input(source, formats)
        if output:
            content.save(rewrite, output)
        else:
            list(content.lines(rewrite))
    job.closing_lines = str(content.report).splitlines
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
