"""A chat backend whose replies a test writes, and stand-ins for the models of the checks."""

import re
import zlib

import torch

from penblend.checks.entailment import Relation
from penblend.checks.models import CheckingModels
from penblend.checks.verifier import Opinion
from penblend.pretrained.engine import LanguageEngine
from penblend.protocols import Candidate, Proposal
from penblend.text.faults import Fault, Kind
from penblend.text.metrics.words import bare_words


def quoted(message):
    """The source in a request for a rewrite, or else the whole message."""
    found = re.fullmatch(r'(?s).*?:\n"(.*)"', message)
    return found[1] if found else message


def contents(chat):
    """Each message's text, less the tags around an example's answer."""
    return [
        re.sub("<rewrite>\n|\n</rewrite>", "", m.content) if m.role == "assistant" else m.content
        for m in chat.messages
    ]


class ScriptedBackend:
    """`answer` takes a source and the chat, and gives a reply or a list of them, best first."""

    def __init__(self, answer):
        self.answer, self.chats = answer, []

    def prepare(self):
        pass

    def complete(self, chats, count=1):
        self.chats += chats
        replies = (self.answer(quoted(chat.messages[-1].content), chat) for chat in chats)
        listed = ([own] if isinstance(own, str) else own for own in replies)
        found = ([Candidate(t, -n) for n, t in enumerate(own[:count]) if t] for own in listed)
        return [Proposal(own, None if own else Fault(Kind.NO_REPLY)) for own in found]

    def sample(self, chats, params):
        return [proposal.candidates for proposal in self.complete(chats)]


def scripted(model, answer):
    """Put a scripted backend in place of the model's chat model, and return it."""
    model._engine.backend = backend = ScriptedBackend(answer)
    return backend


def in_turn(replies):
    """An `answer` that gives each source's replies one after another, and then nothing."""
    left = {source: iter(own) for source, own in replies.items()}
    return lambda source, chat: next(left[source], "")


def word_vectors(texts):
    vectors = torch.zeros(len(texts), 384)
    for vector, text in zip(vectors, texts, strict=True):
        vector[[zlib.crc32(word.encode()) % 384 for word in bare_words(text)]] = 1
    return torch.nn.functional.normalize(vectors)


def use_word_models(monkeypatch, contradicts=lambda old, new: False):
    """Every text then says what every other does, unless it `contradicts` it."""

    def relations(models, pairs):
        return [Relation(0, 0, 1) if contradicts(*pair) else Relation(1, 1, 0) for pair in pairs]

    def opinion(case, allowed):
        is_changed = contradicts(case.source, case.rewrite) and Kind.CHANGED not in allowed
        return Opinion(float(not is_changed), Kind.CHANGED, float(case.source != case.rewrite))

    monkeypatch.setattr(CheckingModels, "encoder", staticmethod(word_vectors))
    monkeypatch.setattr(LanguageEngine, "_landing_of", lambda engine, weights: None)
    monkeypatch.setattr(CheckingModels, "relations", relations)
    monkeypatch.setattr(CheckingModels, "names", lambda models, text: set())
    monkeypatch.setattr(CheckingModels, "prepare", lambda models, texts: None)
    monkeypatch.setattr(CheckingModels, "prepare_for_examples", lambda models: None)
    use_opinions(monkeypatch, opinion)


def use_opinions(monkeypatch, opinion):
    """`opinion` takes a case and the faults that its style allows, in the verifier's place."""

    def verify(models, cases, allowed=()):
        return [opinion(case, allowed) for case in cases]

    monkeypatch.setattr(CheckingModels, "verify", verify)
