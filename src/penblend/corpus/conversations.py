"""Pairs in the two chat formats of fine-tuning tools: OpenAI's messages, and ShareGPT."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from penblend.corpus.columns import attribute_columns, columns_named
from penblend.corpus.corpus import Corpus, tidy
from penblend.corpus.table_files import cell_text
from penblend.corpus.tables import Table

_NAMES = ("messages", "conversations", "conversation")
_ASKING = {"user", "human"}
_ANSWERING = {"assistant", "gpt", "chatgpt", "model", "bot"}
_SAMPLE_ROWS = 20


def conversation_column(table: Table) -> int | None:
    for index in columns_named(table, _NAMES).values():
        if any(_role(turn) for row in table.rows[:_SAMPLE_ROWS] for turn in _turns(row[index])):
            return index
    return None


def conversation_pairs(table: Table, column: int, attributes: Sequence[str]) -> Corpus:
    """Pair each turn of the user with the assistant's answer to it."""
    further = attribute_columns(table, attributes, (column, column))
    skipped: Counter[str] = Counter()
    rows = (
        [*pair, *(cell_text(row[index]) for index in further)]
        for row in table.rows
        for pair in _pairs(_turns(row[column]), skipped)
    )
    corpus = Corpus.of_pairs(rows, attributes=[tidy(table.names[index]) for index in further])
    corpus.columns = dict.fromkeys(corpus.styles, table.names[column])
    corpus.skipped.update(+skipped)
    return corpus


def _pairs(turns: list[dict[str, Any]], skipped: Counter[str]) -> Iterator[tuple[str, str]]:
    skipped["rows with no conversation"] += not turns
    source, paired = None, 0
    for turn in turns:
        if _role(turn) in _ASKING:
            source = _text(turn)
        elif _role(turn) in _ANSWERING and source is not None and (target := _text(turn)):
            if turn.get("weight") != 0:  # which marks an answer that is not to be learned
                paired += 2
                yield source, target
            source = None
    skipped["system prompts and other turns outside a pair"] += len(turns) - paired


def _turns(cell: Any) -> list[dict[str, Any]]:
    """List a cell's turns. A CSV file holds them as JSON, and a data frame as an array."""
    if isinstance(cell, str):
        try:
            cell = json.loads(cell)
        except (json.JSONDecodeError, RecursionError):
            return []
    turns = cell.tolist() if hasattr(cell, "tolist") else cell
    return [turn for turn in turns if isinstance(turn, dict)] if isinstance(turns, list) else []


def _role(turn: dict[str, Any]) -> str:
    role = cell_text(turn.get("role") or turn.get("from")).strip().lower()
    return role if role in _ASKING | _ANSWERING else ""


def _text(turn: dict[str, Any]) -> str:
    """Read a turn's content, which is a string or a list of parts of which some are text."""
    content = turn.get("content") or turn.get("value")
    if not isinstance(content, list):
        return cell_text(content)
    return " ".join(cell_text(p.get("text") if isinstance(p, dict) else p) for p in content)
