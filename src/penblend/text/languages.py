"""Which language a text is in."""

from collections.abc import Sequence
from functools import lru_cache

ENGLISH = "en"
# Those that the multilingual entailment model was trained on, by their ISO 639-1 codes
CHECKED_LANGUAGES = {
    "ar": "Arabic",
    "bg": "Bulgarian",
    "bn": "Bengali",
    "de": "German",
    "el": "Greek",
    "en": "English",
    "es": "Spanish",
    "fa": "Persian",
    "fr": "French",
    "he": "Hebrew",
    "hi": "Hindi",
    "id": "Indonesian",
    "it": "Italian",
    "ja": "Japanese",
    "ko": "Korean",
    "mr": "Marathi",
    "nl": "Dutch",
    "pl": "Polish",
    "ps": "Pashto",
    "pt": "Portuguese",
    "ru": "Russian",
    "sv": "Swedish",
    "sw": "Swahili",
    "ta": "Tamil",
    "th": "Thai",
    "tr": "Turkish",
    "uk": "Ukrainian",
    "ur": "Urdu",
    "vi": "Vietnamese",
    "zh": "Chinese",
}

# In log probability. English slang and lists of names lead for some rare language by up to 21.
_LEAST_LEAD, _LEAST_RARE_LEAD = 15, 40
_SAMPLED_TEXTS = 200


@lru_cache(maxsize=4096)  # a source is compared with each of its candidates
def language_of(text: str, usual: str = ENGLISH) -> str:
    """Give the code of a text's language, which is the `usual` one unless another is plain."""
    import py3langid

    scores = dict(py3langid.rank(text))
    best = max(scores, key=scores.__getitem__)
    lead = scores[best] - scores.get(usual, scores[ENGLISH])
    least = _LEAST_LEAD if best in CHECKED_LANGUAGES else _LEAST_RARE_LEAD
    return best if lead > least else usual


def main_language(texts: Sequence[str]) -> str:
    """Give the language that is not English, if over a fifth of the texts are plainly in it."""
    found = [language_of(text) for text in texts[:: len(texts) // _SAMPLED_TEXTS + 1]]
    best = max(sorted({*found} - {ENGLISH}), key=found.count, default=ENGLISH)
    return best if 5 * found.count(best) > len(found) else ENGLISH
