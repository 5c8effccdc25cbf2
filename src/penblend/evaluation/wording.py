"""A report in plain words: what it comes to, what each measure means, and which can be shown."""

from collections.abc import Iterator, Mapping
from typing import Any

from penblend.evaluation.evaluate import SYSTEM, Evaluation, Report

Rows = Mapping[str, Mapping[str, Any]]

CAUTION = (
    "These scores cannot tell how much of the text you could use, which may be far less. Models "
    "made them, and miss changed facts, lost meaning and clumsy wording. Use them to compare "
    "systems, and read the text to judge one. ± is half the width of the 95% interval."
)
_MORE, _LESS, _LIKE = "Higher is better.", "Lower is better.", "Near real text's is best."
_MEANINGS = {
    "passes": f"% of lines that changed, and pass on style, content and fluency together. {_MORE}",
    "acc": f"% that the judge puts in a wanted style. {_MORE}",
    "content": f"% of lines that a sentence encoder finds close to their source. {_MORE}",
    "verified": "% of lines whose meaning `penblend verify` passes. That verifier also chooses the "
    f"default recipes' rewrites, so it favours them. {_MORE}",
    "fluency": f"% of lines that a language model finds about as natural as their source. {_MORE}",
    "source_bleu": f"How much of the input's wording is kept, out of 100. {_LIKE}",
    "ref_bleu": f"How much of the wording is a reference's, out of 100. {_MORE}",
    "sari": f"How well the kept, added and deleted words match the references'. {_MORE}",
    "sentence_sari": f"The same, as a mean over sentences. {_MORE}",
    "rewritten": f"% of lines that differ from their input. {_LIKE}",
    "ppl": f"How surprising the text is, after the training data. Dull text is low. {_LIKE}",
    "jsd": f"How far the judge's votes are from the wanted shares. {_LESS}",
    "blended": f"% of sentences in which the judge sees every style of the blend. {_MORE}",
    "d1": f"Different words over all words. {_LIKE}",
    "d2": f"Different word pairs over all pairs. {_LIKE}",
    "entropy": f"How evenly the words are used. {_LIKE}",
    "new": f"% of samples that repeat neither each other nor the training data. {_MORE}",
    "seen4": f"% of runs of four words that are in the training data. {_LIKE}",
    "words": f"A sample's mean length. {_LIKE}",
}
TITLES = {
    "rewrites": "Rewrites",
    "samples": "Samples",
    "pools": "Samples, by pool",
    "confusion": "The judge's votes, %",
    "judge": "The judge's own accuracy",
}
_VERDICTS = {
    "rewrites": {
        "passes": "{}% of the rewrites pass automatic checks, which bad ones can pass too, of "
        "style, content and fluency together.",
        "acc": "{}% of the rewrites have the wanted style's words, as nonsense can too.",
        "ref_bleu": "The rewrites score {} out of 100 for matching the references' wording.",
        "source_bleu": "They score {} out of 100 for keeping the input's wording.",
    },
    "samples": {
        "acc": "{}% of the samples have the wanted style's words, as nonsense can too.",
        "new": "{}% of the samples are new.",
    },
}
_ANCHORS = {"copy the input": "Copying the input", "real text": "Real text"}
_STRANGE_PERPLEXITY = 2  # times that of real text


def shown_tables(evaluation: Evaluation) -> dict[str, Rows]:
    """Give the report's tables by their keys, without the scores that cannot fail."""
    report, pools = evaluation.report, evaluation.pools
    if len(evaluation.measures.train.styles) == 1:
        tables = {key: report.get(key, {}) for key in ("rewrites", "samples", "pools")}
        tables = {
            key: {name: _without(row, "acc", "jsd") for name, row in rows.items()}
            for key, rows in tables.items()
        }
    else:
        tables = {key: dict(report.get(key, {})) for key in TITLES}
        sure = [name for name, pool in pools.items() if all(pool.weights)]
        for name in sure:
            tables["pools"][name] = _without(tables["pools"][name], "acc")
        if sure:
            blends = f"{SYSTEM}, blends"
            tables["samples"][blends] = _without(tables["samples"][blends], "acc")
    return {key: rows for key, rows in tables.items() if rows}


def verdicts(tables: Mapping[str, Rows]) -> Iterator[str]:
    for key, sentences in _VERDICTS.items():
        rows = tables.get(key, {})
        if (times := _strangeness(rows)) >= _STRANGE_PERPLEXITY:
            yield (
                f"The {key} may be nonsense, or only unlike the training data: their wording is "
                f"{times:,.0f} times as surprising as real text's. Read them before any score."
            )
        for measure, sentence in sentences.items():
            scores = {name: row[measure]["value"] for name, row in rows.items() if measure in row}
            if SYSTEM in scores:
                beside = (f" {_ANCHORS[n]} gets {scores[n]:.0f}." for n in _ANCHORS if n in scores)
                yield sentence.format(f"{scores[SYSTEM]:.0f}") + "".join(beside)


def meanings(rows: Rows) -> dict[str, str]:
    """Explain the measures that these rows have."""
    return {name: text for name, text in _MEANINGS.items() if any(name in r for r in rows.values())}


def settings_lines(report: Report) -> Iterator[str]:
    """Yield a line of words for each setting."""
    for name, value in report["settings"].items():
        if isinstance(value, Mapping):
            value = ", ".join(f"{count:,} of {pool}" for pool, count in value.items())
        yield f"{name.replace('_', ' ')}: {value}"


def _strangeness(rows: Rows) -> float:
    """Divide the system's perplexity by real text's. It is 0 where fluency has a better measure."""
    anchors = [rows[name]["ppl"]["value"] for name in _ANCHORS if name in rows]
    if SYSTEM not in rows or not anchors or "fluency" in rows[SYSTEM]:
        return 0
    return rows[SYSTEM]["ppl"]["value"] / max(anchors)


def _without(row: Report, *measures: str) -> Report:
    return {name: score for name, score in row.items() if name not in measures}
