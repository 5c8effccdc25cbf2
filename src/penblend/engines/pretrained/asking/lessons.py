"""What such a model is told and shown."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from penblend.engines.pretrained.writing.lines import Copied

USUAL_TEACHER = "HuggingFaceTB/SmolLM2-1.7B-Instruct"

Pair = tuple[str, str]


class Lesson(NamedTuple):
    instruction: str
    pairs: Sequence[Pair]


class Teacher(Protocol):
    def answers(
        self, lesson: Lesson, sources: Sequence[Copied], count: int
    ) -> list[dict[str, float]]:
        """Up to `count` for each source, best first, with their nats where those are known."""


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
