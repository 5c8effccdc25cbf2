"""What such a model is told and shown."""

from collections.abc import Callable, Sequence
from itertools import chain, zip_longest
from typing import NamedTuple, Protocol

from penblend.corpus.corpus import PAIR_STYLES, UNLABELLED
from penblend.engines.judging.wording import Pair
from penblend.engines.pretrained.writing.lines import Copied

USUAL_TEACHER = "HuggingFaceTB/SmolLM2-1.7B-Instruct"

SHOWN = 14  # of the pairs that a teacher made


class Lesson(NamedTuple):
    instruction: str
    pairs: Sequence[Pair]


class Teacher(Protocol):
    def answers(
        self, lesson: Lesson, sources: Sequence[Copied], count: int
    ) -> list[dict[str, float]]:
        """Up to `count` for each source, best first, with their nats where those are known."""


def into_styles(
    weights: Sequence[float],
    pairs_into: Callable[[int], Sequence[Pair]],
    descriptions: Sequence[str],
    most: int,
) -> Lesson:
    """A blend is shown each style's pairs, in turns and in its share."""
    used = [style for style, weight in enumerate(weights) if weight]
    groups = (pairs_into(style)[: max(round(most * weights[style]), 1)] for style in used)
    pairs = list(filter(None, chain(*zip_longest(*groups))))
    wanted = " and ".join(descriptions[style] for style in used if descriptions[style])
    instruction = "Rewrite each sentence" + " as the examples are rewritten" * bool(pairs) + "."
    instruction += f" The style is{' a mixture of' * (len(used) > 1)}: {wanted}." * bool(wanted)
    return Lesson(f"{instruction} Keep its meaning.", pairs)


def spoken_name(style: str) -> str:
    """Empty if the name says nothing of the style."""
    return "" if style in (UNLABELLED, *PAIR_STYLES) else style.replace("_", " ")


PLAIN = Lesson(
    "Rewrite each sentence in plain, everyday, modern English. Keep all of its meaning.",
    [
        ("Seldom have I beheld so fair a garden.", "I've rarely seen such a beautiful garden."),
        (
            "Passengers shall not alight until such time as the vehicle has halted.",
            "Passengers must not get off until the bus has stopped.",
        ),
        (
            "Whither goes the lad, and wherefore weeps he?",
            "Where is the boy going, and why is he crying?",
        ),
        (
            "I am exceedingly obliged to Mr. Hale, for he was so good as to lend me two pounds.",
            "I'm very grateful to Mr. Hale, because he kindly lent me two pounds.",
        ),
        ("Tarry not, I entreat you; the hour grows late.", "Please don't wait. It's getting late."),
        (
            "It is incumbent upon each of us to furnish assistance to those in want.",
            "We all have to help people who are poor.",
        ),
        (
            "Then came the miller to his dwelling, and lo, naught remained therein.",
            "The miller got home and saw that there was nothing left.",
        ),
    ],
)

PARAPHRASE = Lesson(
    "Say each sentence in other words. Keep its tone, and all of its meaning.",
    [
        ("Can you tell me when the shop opens?", "What time does the shop open?"),
        ("We couldn't find a seat, so we left.", "We left because there was nowhere to sit."),
        ("Kindly return the form by 3 May.", "Please send the form back no later than 3 May."),
        ("my phone keeps dying lol", "my phone won't stay charged lol"),
        (
            "The storm did great harm to Anna's orchard.",
            "Anna's orchard was badly hurt by the storm.",
        ),
    ],
)
