"""A model's held-out scores in words, for the terminal and the card."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping

_LINES = {
    "loss": "Held-out loss: {loss:.2f} nats a token",
    "reconstruction_bleu": "Held-out reconstruction: BLEU {reconstruction_bleu:.1f}, and "
    "{shuffled_bleu:.1f} from shuffled vectors",
    "style_accuracy": "Held-out style accuracy of its classifier: {style_accuracy:.1f}%",
    "sample_accuracy": "Writing {samples:.0f} raw samples: {sample_accuracy:.0f}% have the wanted "
    "style. Real text gets {real_accuracy:.0f}%",
    "rewrite_bleu": "Rewriting {rewrites:.0f} held-out sources: BLEU {rewrite_bleu:.1f} and SARI "
    "{rewrite_sari:.1f} against their targets. Copying gets {copying_bleu:.1f} and "
    "{copying_sari:.1f}",
    "rewrite_accuracy": "Rewriting {rewrites:.0f} held-out sentences: {rewrite_accuracy:.0f}% "
    "reach the wanted style, at BLEU {rewrite_source_bleu:.1f} against the input. Copying gets "
    "{copying_accuracy:.0f}%",
    "student": "Those rewrites are the small student's alone. In use, the chat model takes over "
    "wherever the student is unsure, or everywhere if it did badly here",
}


def held_out_lines(scores: Mapping[str, float]) -> Iterator[str]:
    """Put each score in words, with that of the user's task last."""
    known = defaultdict(lambda: math.nan, scores)
    return (line.format_map(known) for name, line in _LINES.items() if name in scores)
