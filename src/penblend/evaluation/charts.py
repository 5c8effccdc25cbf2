"""Small SVG charts. Every label is escaped here."""

from collections.abc import Mapping, Sequence
from html import escape

import numpy as np

Points = Sequence[Sequence[float]]

_WIDTH, _HEIGHT = 360, 280
_LOW, _HIGH = np.array([60, _HEIGHT - 44]), np.array([_WIDTH - 16, 20])  # the plot's corners
_TICKS = 4


def chart(
    title: str,
    axes: tuple[str, str],
    lines: Mapping[str, Points],
    dots: Mapping[str, Points] | None = None,
    labels: Sequence[str] = (),
) -> str:
    """Draw a figure. A name's line and dots share a colour. `labels` are for the first dots."""
    dots = dots or {}
    every = np.array([point for series in [*lines.values(), *dots.values()] for point in series])
    margin = np.maximum(np.ptp(every, axis=0), 1e-6) * 0.04
    low, high = every.min(0) - margin, every.max(0) + margin

    def placed(points: Points) -> list[list[float]]:
        shares = (np.reshape(points, (-1, 2)) - low) / (high - low)
        return (_LOW + shares * (_HIGH - _LOW)).round(1).tolist()

    shapes, legend = _grid(low, high, axes), []
    for number, name in enumerate(dict.fromkeys([*lines, *dots])):
        colour = f"color:oklch(0.62 0.15 {255 + 137.5 * number})"
        path = " ".join(f"{x},{y}" for x, y in placed(lines.get(name, [])))
        marks = "".join(f'<circle cx="{x}" cy="{y}" r="3"/>' for x, y in placed(dots.get(name, [])))
        shapes.append(f'<g style="{colour}"><polyline points="{path}"/>{marks}</g>')
        legend.append(f'<span><b style="{colour}">●</b> {escape(name)}</span>')
    for (x, y), label in zip(placed(next(iter(dots.values()), [])), labels, strict=False):
        shapes.append(f'<text class="label" x="{x}" y="{y - 7:.1f}">{escape(label)}</text>')
    return (
        f"<figure><figcaption>{escape(title)}</figcaption>"
        f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{escape(title)}">'
        f'{"".join(shapes)}</svg><p class="legend">{" ".join(legend)}</p></figure>'
    )


def _grid(low: np.ndarray, high: np.ndarray, axes: tuple[str, str]) -> list[str]:
    (left, bottom), (right, top) = _LOW, _HIGH
    shapes = []
    for share, label in _ticks(low[0], high[0]):
        x = left + share * (right - left)
        shapes.append(f'<path d="M{x:.1f} {top}V{bottom}"/>')
        shapes.append(f'<text x="{x:.1f}" y="{bottom + 16}">{label}</text>')
    for share, label in _ticks(low[1], high[1]):
        y = bottom + share * (top - bottom)
        shapes.append(f'<path d="M{left} {y:.1f}H{right}"/>')
        shapes.append(f'<text x="{left - 22}" y="{y + 4:.1f}">{label}</text>')
    return [
        *shapes,
        f'<text x="{(left + right) / 2}" y="{_HEIGHT - 6}">{escape(axes[0])}</text>',
        f'<text transform="translate(14 {_HEIGHT / 2}) rotate(-90)">{escape(axes[1])}</text>',
    ]


def _ticks(low: float, high: float) -> list[tuple[float, str]]:
    """Choose round numbers, each with its share of the way along the axis."""
    rough = (high - low) / _TICKS
    power = 10 ** np.floor(np.log10(rough))
    step = next(power * times for times in (1, 2, 5, 10) if power * times >= rough)
    values = step * np.arange(np.ceil(low / step), np.floor(high / step) + 1) + 0.0
    return [((value - low) / (high - low), f"{value:g}") for value in values]
