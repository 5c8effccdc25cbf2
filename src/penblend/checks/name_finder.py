"""Names of people, firms and places, found by a pretrained model that needs no capitals."""

from collections.abc import Sequence
from itertools import groupby

from penblend.inference.downloads import Pinned
from penblend.inference.loading import load_classifier

_KINDS = "PER", "ORG", "LOC"  # of CoNLL-2003's labels
_SURE = 0.9  # a probability
_BATCH_ROWS = 32


class NameFinder:
    def __init__(self, model: Pinned, device: str = "cpu") -> None:
        kind = "AutoModelForTokenClassification"
        self._model, self._tokenizer = load_classifier(model, device, kind)
        labels = self._model.config.id2label.items()
        self._places = [place for place, label in labels if label.endswith(_KINDS)]

    def __call__(self, texts: Sequence[str]) -> dict[str, list[str]]:
        """List each text's words that are part of a name."""
        found, ordered = {}, sorted(set(texts), key=lambda text: (len(text), text))
        for start in range(0, len(ordered), _BATCH_ROWS):
            own = ordered[start : start + _BATCH_ROWS]
            batch = self._tokenizer(own, padding=True, truncation=True, return_tensors="pt")
            logits = self._model(**batch.to(self._model.device)).logits
            chances = logits.softmax(2)[..., self._places].sum(2).tolist()
            for row, text in enumerate(own):
                # A word's label is that of its first token.
                tokens = groupby(enumerate(batch.word_ids(row)), key=lambda token: token[1])
                firsts = ((word, next(group)[0]) for word, group in tokens if word is not None)
                named = (word for word, token in firsts if chances[row][token] > _SURE)
                words = (text[slice(*batch.word_to_chars(row, word))] for word in named)
                found[text] = [word for word in words if len(word) > 1 and word.isalpha()]
        return found
