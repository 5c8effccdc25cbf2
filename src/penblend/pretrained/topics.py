"""Whether a text names its topic."""

from penblend.text.metrics.words import words

_STEM_LETTERS = 4  # a shorter word, such as "the", says little of a topic that has longer ones
_PENALTY = 2  # if none of the topic's words is there


def topic_words(about: str) -> list[str]:
    """List the words that carry a topic."""
    return [word for word in about.split() if len(word) >= _STEM_LETTERS] or about.split()


def topic_penalty(about: str, text: str) -> float:
    """Penalise a text by the share of the topic's words that it lacks."""
    stems = [words(word)[0][: _STEM_LETTERS + 1] for word in topic_words(about)]
    return _PENALTY * sum(stem not in text.lower() for stem in stems) / max(len(stems), 1)
