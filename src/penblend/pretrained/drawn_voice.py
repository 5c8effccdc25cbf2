"""What a chat model draws from a voice's lines: a description, and each line without the voice."""

from collections.abc import Sequence

from penblend.inference.chat import Chat, ChatBackend, Message
from penblend.pretrained.examples import Pair, within
from penblend.pretrained.prompts import FewShotPrompt, biased
from penblend.pretrained.synthetic_pairs import teachable
from penblend.text.protected import MARKUP
from penblend.text.sentences import sentences_of

_LONGEST_WHOLE = 200  # characters of an example, beyond which its sentences are taken apart
_COPY_PENALTY = 1.5  # or the pairs would teach copying
_READ_CHARACTERS, _READ_LINES = 1200, 12
_DESCRIPTION_TOKENS = 48

_NEUTRAL = FewShotPrompt(
    "Say what the text means in flat, neutral, everyday modern English, with none of its manner.",
    [
        ("Seldom have I beheld so fair a garden.", "The garden is unusually beautiful."),
        (
            "ok so the bus was like super late again lol, gonna miss the start",
            "The bus was very late again and I will miss the start.",
        ),
        (
            "I'm terribly sorry to ask, but might you possibly have a spare key?",
            "Do you have a spare key?",
        ),
        (
            "Meeting's off. Tell Sam. Rebook Monday.",
            "The meeting has been cancelled, so please tell Sam and book it again for Monday.",
        ),
        (
            "Passengers shall not alight until such time as the vehicle has halted.",
            "Passengers must not get off until the bus has stopped.",
        ),
        (
            "Whither goes the lad, and wherefore weeps he?",
            "Where is the boy going, and why is he crying?",
        ),
    ],
)
_DESCRIBING = (
    Message(
        "system",
        "Name the style that the texts share, in under 15 words: their tone, their sentences and "
        "their words, and never their subjects. Reply with that phrase only.",
    ),
    Message(
        "user",
        "WOW, you have GOT to try this soup!!\nBest. Weekend. Ever!\n"
        "I'm so excited for Friday, it's going to be amazing!",
    ),
    Message("assistant", "a gushing, excited voice, with exclamations and superlatives"),
    Message(
        "user",
        "The sample was heated to 80 degrees.\nNo significant difference was observed.\n"
        "These data suggest that uptake may depend on age.",
    ),
    Message("assistant", "impersonal scientific English, with passive verbs and careful claims"),
)


def description_of(examples: Sequence[str], backend: ChatBackend) -> str:
    """Ask what some lines' style is. The answer is empty if the model gives none."""
    read = within([(text,) for text in examples[:_READ_LINES]], _READ_CHARACTERS, 1)
    lines = Message("user", "\n".join(text for (text,) in read))
    ((answers, _),) = backend.complete([Chat([*_DESCRIBING, lines], _DESCRIPTION_TOKENS)])
    return answers[0].text.rstrip(".") if answers else ""


def from_neutral(examples: Sequence[str], count: int, backend: ChatBackend) -> list[Pair]:
    """Pair up to `count` lines with the same in neutral English, which comes first."""
    parts = ([text] if len(text) <= _LONGEST_WHOLE else sentences_of(text) for text in examples)
    bare = dict.fromkeys(text for own in parts for text in own if not MARKUP.search(text))
    lines = teachable(list(bare))[:count]
    replies = backend.complete([_NEUTRAL.chat(biased(text, -_COPY_PENALTY)) for text in lines])
    said = zip(replies, lines, strict=True)
    return [(found[0].text, text) for (found, _), text in said if found and found[0].text != text]
