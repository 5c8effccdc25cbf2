"""Names of people, firms and places, found by a pretrained model that needs no capitals."""

from itertools import groupby

from penblend.inference.downloads import Pinned
from penblend.inference.loading import load_classifier

_KINDS = "PER", "ORG", "LOC"  # of CoNLL-2003's labels
_LIKELY = 0.5


class NameFinder:
    def __init__(self, model: Pinned, device: str = "cpu") -> None:
        kind = "AutoModelForTokenClassification"
        self._model, self._tokenizer = load_classifier(model, device, kind)
        labels = self._model.config.id2label.items()
        self._places = [place for place, label in labels if label.endswith(_KINDS)]

    def __call__(self, text: str) -> set[str]:
        """Find a text's words that are part of a name."""
        batch = self._tokenizer(text, truncation=True, return_tensors="pt")
        logits = self._model(**batch.to(self._model.device)).logits[0]
        chances = logits.softmax(1)[:, self._places].sum(1).tolist()
        # A word's label is that of its first token.
        tokens = groupby(enumerate(batch.word_ids()), key=lambda token: token[1])
        firsts = ((word, next(group)[0]) for word, group in tokens if word is not None)
        return {
            text[slice(*batch.word_to_chars(w))] for w, token in firsts if chances[token] > _LIKELY
        }
