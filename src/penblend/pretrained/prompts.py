"""What a chat model is told and shown. A small one does best with few words."""

import re
from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

from penblend.corpus.corpus import PAIR_STYLES, UNLABELLED
from penblend.inference.chat import BiasedSource, Chat, Message
from penblend.inference.replies import tagged
from penblend.pretrained.examples import Pair, StyleExamples, within
from penblend.text.protected import MARKUP
from penblend.text.sentences import sentences_of

_HOW_TO_REPLY = "Reply with the rewrite only, between <rewrite> and </rewrite>."
_KEEP_MEANING = "Keep its meaning."
_SHOWN_CHARACTERS = 2400  # of all the pairs, since more take longer to read and teach no more
_FEWEST_SHOWN = 3
_SPARE_TOKENS = 32
_VOICE_BOLDNESS = 0.5


class FewShotPrompt(NamedTuple):
    """An instruction, and pairs that are shown as earlier turns, the best one first."""

    instruction: str
    pairs: Sequence[Pair]
    styles: Sequence[str] = ()  # the request's and then each pair's, if they are not all the same
    request: str = "Rewrite"
    boldness: float = 0  # a penalty on copying each word

    def chat(self, source: BiasedSource, manner: str = "") -> Chat:
        """Quote the source under a request, so that it is rewritten and not answered or obeyed."""
        messages = [Message("system", f"{self.instruction} {_HOW_TO_REPLY}")]
        wanted, *labels = [f"Style: {s}. " for s in self.styles] or [""] * (1 + len(self.pairs))
        for label, (old, new) in reversed([*zip(labels, self.pairs, strict=True)]):
            messages.append(Message("user", f'{label}Rewrite:\n"{old}"'))
            messages.append(Message("assistant", tagged(new)))
        messages.append(Message("user", f'{wanted}{self.request}{manner}:\n"{source.text}"'))
        # A token is seldom under two bytes, so a reply may be about twice as long as its source.
        return Chat(messages, len(source.text.encode()) * 2 // 3 + _SPARE_TOKENS, source)


def biased(text: str, bias: float = 0) -> BiasedSource:
    """Give every word of a source the same bias on being copied."""
    return BiasedSource(text, [bias] * len(text.split()))


def style_in_words(name: str, style: StyleExamples) -> str:
    """Give a style's description, or else its name if that says anything of it."""
    is_bare = name in (UNLABELLED, *PAIR_STYLES) or re.fullmatch(r"(?:person|label)?[\W\d_]*", name)
    return style.description or ("" if is_bare else name.replace("_", " "))


def styles_in_words(styles: Sequence[tuple[str, StyleExamples]]) -> str:
    """Name one style, or a blend of several."""
    names = [name.rstrip(".") for style in styles if (name := style_in_words(*style))]
    return ("a mixture of " if len(names) > 1 else "") + " and ".join(names)


def into_styles(
    weights: Sequence[float],
    styles: Sequence[tuple[str, StyleExamples]],
    shown: int,
    reverses: bool,
) -> FewShotPrompt:
    """Ask for a style, or for a blend, which is shown each style's pairs in its share.

    `reverses` says whether the styles change what a text claims, as sentiments do.
    """
    used = [style for style, weight in enumerate(weights) if weight]
    groups = (styles[n][1].pairs[: max(round(shown * weights[n]), 1)] for n in used)
    pairs = list(filter(None, chain(*zip_longest(*groups))))
    wanted = _wanted([styles[style] for style in used], reverses)
    parts = [
        f"Rewrite the text: {wanted}." if wanted else "Rewrite the text.",
        *(styles[style][1].instruction for style in used),
        "" if reverses else _KEEP_MEANING,
    ]
    return FewShotPrompt(
        " ".join(filter(None, parts)), within(pairs, _SHOWN_CHARACTERS, _FEWEST_SHOWN)
    )


def as_described(description: str, lines: Sequence[str] = ()) -> FewShotPrompt:
    """Ask for a style with no pairs. Told to keep the meaning, a model turns timid."""
    instruction = f"Rewrite the text: say it in {description}. {like_lines(lines)}"
    return FewShotPrompt(instruction.rstrip(" "), [])


def in_a_voice(voice: str, pairs: Sequence[Pair]) -> FewShotPrompt:
    """Name a voice in each request too, since a chat model that has only its pairs is timid."""
    instruction = f"Rewrite the text: say the same in {voice}."
    return FewShotPrompt(instruction, pairs, (), f"Rewrite in {voice}", _VOICE_BOLDNESS)


def like_lines(lines: Sequence[str]) -> str:
    """Ask for the voice of some lines, which are quoted without their links and placeholders."""
    sentences = map(sentences_of, lines)
    bare = [" ".join(text for text in own if not MARKUP.search(text)) for own in sentences]
    quoted = within([(text,) for text in bare if text], _SHOWN_CHARACTERS // 3, 1)
    return "\n".join(["Use the voice of these examples:", *chain(*quoted), ""]) if quoted else ""


def _wanted(styles: Sequence[tuple[str, StyleExamples]], reverses: bool) -> str:
    """Name the styles. Asked for "this style", a chat model may write a whole letter in it."""
    wanted = styles_in_words(styles)
    if not wanted or reverses:
        return wanted and f"make it {wanted}"
    is_described = any(style.description for _, style in styles)
    return f"say the same in {'' if is_described else 'the style of '}{wanted}"


PLAIN = FewShotPrompt(
    "Rewrite the text in plain, everyday, modern English. Keep all of its meaning.",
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

PARAPHRASE = FewShotPrompt(
    "Say the text in other words. Keep its tone, and all of its meaning.",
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

_CORRECT = (
    "Staff shall organise the colour samples prior to despatch.",
    "So yeah, it's kind of a mess, and we've got to fix it.",
    "Late fees, if any",
)
PROOFREADING = FewShotPrompt(
    "Correct the text's errors of spelling, grammar and punctuation, and change nothing else. "
    "Copy a correct text exactly.",
    [
        ("The keys to the shed is in the top draw.", "The keys to the shed are in the top drawer."),
        (_CORRECT[0], _CORRECT[0]),
        ("Opening hours and and prices", "Opening hours and prices"),
        ("Did you see wether Ana had went home.", "Did you see whether Ana had gone home?"),
        (_CORRECT[1], _CORRECT[1]),
        (
            "While the pump is running the lid must stay shut.",
            "While the pump is running, the lid must stay shut.",
        ),
        (_CORRECT[2], _CORRECT[2]),
        (
            "On friday i left both dogs leads in car.",
            "On Friday I left both dogs' leads in the car.",
        ),
    ],
)
