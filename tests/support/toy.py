"""A toy language of reviews, which a small model learns in seconds."""

import csv
from itertools import product
from random import Random

THINGS = ["soup", "bread", "waiter", "room", "coffee", "garden", "music", "salad", "price", "view"]
WHEN = ["today", "on Sunday", "at lunch", "last night", "for us", "this time", "at table 12"]
ADJECTIVES = {
    "negative": ["awful", "dreadful", "nasty", "poor"],
    "positive": ["lovely", "superb", "great", "fine"],
}
FRAMES = ["The {} was {} {}.", "We thought the {} was {} {}.", "Our {} seemed {} {}!"]
SMALL = {"vocabulary": 450, "embedding": 32, "hidden": 48, "encoder": 24, "batch_tokens": 256}
SMALL_SLOTS = SMALL | {"slot": 16, "latent": 6, "learning_rate": 0.01}
SMALL_FLAGS = ["--recipe=tiny", *(f"--set={name}={value}" for name, value in SMALL_SLOTS.items())]


def reviews(count=None):
    """(text, style), the styles taking turns."""
    columns = []
    for style, adjectives in ADJECTIVES.items():
        parts = product(FRAMES, THINGS, adjectives, WHEN)
        own = [(frame.format(*words), style) for frame, *words in parts]
        Random(style).shuffle(own)
        columns.append(own)
    return [row for pair in zip(*columns, strict=True) for row in pair][:count]


def styles_in(text):
    return {style for style, own in ADJECTIVES.items() if any(word in text for word in own)}


def write_csv(path, rows, header=("text", "style"), encoding="utf-8", **dialect):
    with path.open("w", newline="", encoding=encoding) as file:
        csv.writer(file, **dialect).writerows([header, *rows] if header else rows)
    return path


THEMES = {
    "bird": ["owl", "wren", "crow", "gull"],
    "fruit": ["fig", "pear", "lime", "plum"],
    "tool": ["saw", "axe", "file", "vice"],
}


def themed(count):
    """Texts and their styles, where the style shows in most words."""
    random, styles = Random(0), list(THEMES) * (count // len(THEMES))
    frame = "{} and {} near {} with {} or {}"
    return [frame.format(*random.choices(THEMES[style], k=5)) for style in styles], styles


def themes_in(text):
    return {theme for theme, own in THEMES.items() if set(own) & set(text.split())}


OPPOSITES = dict(zip(*ADJECTIVES.values(), strict=True))
FLUENT = {"rank": 16, "learning_rate": 2e-3, "batch_tokens": 400}
FLUENT_FLAGS = [f"--set={name}={value}" for name, value in FLUENT.items()]


def praised(text):
    return " ".join(OPPOSITES.get(word, word) for word in text.split())


def complaints(count):
    return [text for text, style in reviews(2 * count) if style == "negative"]


INTENTS = {
    "weather": [
        "Will it rain tomorrow?",
        "How cold will it be tonight?",
        "Is it going to snow this weekend?",
        "What is the forecast for Monday?",
        "Will it be sunny this afternoon?",
    ],
    "music": [
        "Play some jazz.",
        "Play the next song.",
        "Put on my favourite album.",
        "Play something by a rock band.",
        "Turn up the music.",
    ],
}
REQUESTS = [(text, label) for label, texts in INTENTS.items() for text in texts]

SMALLEST_CHAT = "HuggingFaceTB/SmolLM2-135M-Instruct"
POLITE = [
    (f"{order}.", f"Please {order[0].lower()}{order[1:]}.")
    for order in ["Shut the door", "Send me the file", "Wait here", "Call her back", "Sit down"]
]
