"""The model card. It holds counts and scores, and none of the user's text."""

import json
import re

from penblend.storage.config import ModelConfig
from penblend.training.held_out import held_out_lines


def model_card(config: ModelConfig, summary: str, writes: bool, rewrites: bool) -> str:
    counts = zip(config.styles, config.sentences, strict=False)
    rows = [f"| {_literal(style)} | {count:,} |" for style, count in counts]
    sections = [
        "\n".join(["---", "library_name: penblend", *_base_lines(config), "---"]),
        "# A penblend model",
        f"Recipe `{config.recipe}`. {_literal(summary)}.",
        "```sh\n"
        + 'penblend interpolate FOLDER_OR_HUB_ID "One sentence." "Another."\n'
        * (not (writes or rewrites))
        + "penblend generate FOLDER_OR_HUB_ID -n 5\n" * writes
        + 'penblend rewrite FOLDER_OR_HUB_ID --to STYLE "A sentence."\n' * rewrites
        + "```",
        "\n".join(["| Style | Training sentences |", "|---|---|", *rows]),
        *(f"{line}." for line in held_out_lines(config.held_out)),
    ]
    if config.holds_text:
        sections.append("**This model holds sentences of its training text, word for word.**")
    if config.warnings:
        sections += ["## Warnings", "\n".join(f"- {_literal(w)}" for w in config.warnings)]
    return "\n\n".join(sections) + "\n"


def _base_lines(config: ModelConfig) -> list[str]:
    base = config.base
    return [f"base_model: {json.dumps(base.name)}"] if base and base.revision else []


def _literal(text: str) -> str:
    """Escape Markdown and HTML, since a style's name is the user's text."""
    return re.sub(r"[\\`*_\[\]<>|&!]", lambda match: f"&#{ord(match[0])};", text)
