"""Checks on the arguments of public calls."""

import numbers
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from penblend.corpus.table_files import cell_text
from penblend.corpus.tables import is_frame
from penblend.errors import PenblendError
from penblend.text.files import check_line

Vectors = NDArray[np.float32]  # [sentences, dim]


def text_list(texts: str | Iterable[str]) -> list[str]:
    """Check texts, and list them. A lone string is one text, never a list of characters."""
    if not isinstance(texts, Iterable):
        raise PenblendError(f"Expected a list of strings, not {type(texts).__name__}.")
    if is_frame(texts):
        raise PenblendError(
            "Expected a list of strings, not a data frame. Give one of its columns."
        )
    listed = [texts] if isinstance(texts, str) else list(texts)
    if hasattr(texts, "to_list"):  # a data frame's column, which may have gaps
        listed = [cell if isinstance(cell, bytes) else cell_text(cell) for cell in listed]
    for number, text in enumerate(listed, 1):
        if not isinstance(text, str):
            raise PenblendError(f"Text {number} is {type(text).__name__}, not a string.")
        check_line(text, f"Text {number}")
        try:
            text.encode()
        except UnicodeEncodeError:
            raise PenblendError(f"Text {number} is not valid Unicode.") from None
    return listed


def vector_rows(vectors: ArrayLike, dim: int) -> Vectors:
    try:
        rows = np.array(vectors, dtype=np.float32)
    except (TypeError, ValueError):
        raise PenblendError(f"Expected rows of {dim} numbers.") from None
    if rows.shape[:1] != (0,) and rows.shape[1:] != (dim,):
        raise PenblendError(f"Expected vectors of shape (n, {dim}), not {rows.shape}.")
    if not (np.abs(rows) < 1e15).all():
        raise PenblendError("The vectors hold NaN, infinite or enormous numbers.")
    return rows


def check_range(name: str, value: Any, low: float, high: float, whole: bool = False) -> None:
    is_number = isinstance(value, numbers.Integral if whole else numbers.Real)
    if not (is_number and low <= value <= high):
        kind = "a whole number" if whole else "a number"
        raise PenblendError(f"{name} is {value!r}; it must be {kind} from {low:,} to {high:,}.")


def check_seed(seed: int) -> None:
    check_range("seed", seed, 0, 2**32, whole=True)
