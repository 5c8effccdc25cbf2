"""Reading a glossary from a table, and checking one that a program gives."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from penblend.corpus.layout import Layout
from penblend.corpus.tables import read_table
from penblend.errors import PenblendError
from penblend.text.limits import MAX_BRIEF_CHARACTERS, MAX_GLOSSARY_TERMS

GlossarySource = str | os.PathLike[str] | Mapping[str, str | None]


def read_glossary(source: GlossarySource | None) -> dict[str, str]:
    """Give each term with what to say instead, which is "" for a term to keep."""
    if source is None or isinstance(source, Mapping):
        return checked_entries((source or {}).items(), "The glossary")
    table = read_table(Path(source), Layout(header=True))
    columns = {name.casefold(): table.column(place) for place, name in enumerate(table.names)}
    if "term" not in columns or (len(columns) > 1 and "instead" not in columns):
        raise PenblendError(
            f"{source} needs a header with the column term, and for terms to avoid, the column "
            f"instead. It has: {', '.join(table.names)}."
        )
    terms = columns["term"]
    return checked_entries(
        zip(terms, columns.get("instead", [""] * len(terms)), strict=True), str(source)
    )


def checked_entries(rows: Iterable[tuple[str, str | None]], origin: str) -> dict[str, str]:
    """Tidy a glossary's rows, and refuse those that are empty or at odds."""
    entries: dict[str, str] = {}
    for row in rows:
        if not all(cell is None or isinstance(cell, str) for cell in row):
            raise PenblendError(f"{origin} may hold only text.")
        term, instead = (" ".join((cell or "").split()) for cell in row)
        if not term or len(term + instead) > MAX_BRIEF_CHARACTERS:
            raise PenblendError(
                f"{origin} has a row with no term, or with over {MAX_BRIEF_CHARACTERS} characters."
            )
        if entries.setdefault(term, instead) != instead:
            raise PenblendError(f"{origin} has two rows for {term!r}, and they differ.")
    if len(entries) > MAX_GLOSSARY_TERMS:
        raise PenblendError(f"{origin} has over {MAX_GLOSSARY_TERMS:,} terms.")
    if both := [new for term, new in entries.items() if entries.get(new, "") not in ("", new)]:
        raise PenblendError(f"{origin} says both to use {both[0]!r} and to avoid it.")
    return entries
