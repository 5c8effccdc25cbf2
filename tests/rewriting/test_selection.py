"""Which candidates are checked, and which texts the slow models of the checks have to read."""

from types import SimpleNamespace

import pytest
from scripted_chat import use_word_models

from penblend.checks.models import ModelNames, RankerModels
from penblend.checks.ranker import BY_MODELS, Ranker
from penblend.corpus.styles.target import Target
from penblend.protocols import Candidate, Options, Proposal, Request, Stage
from penblend.rewriting.selection import Selector
from penblend.text.protected import Protected

SOURCE = "the damn bus is late"
GOOD, BETTER, WRONG = "the bus is delayed", "the bus is late", "the bus is early"


@pytest.fixture
def read(monkeypatch):
    """It lists the rewrites that the entailment model read, and the texts searched for names."""
    use_word_models(monkeypatch, lambda *pair: WRONG in pair)
    read, relations = SimpleNamespace(rewrites=[], named=[]), RankerModels.relations

    def noted(models, pairs):
        read.rewrites += [text for _, text in pairs]
        return relations(models, pairs)

    monkeypatch.setattr(RankerModels, "relations", noted)
    monkeypatch.setattr(RankerModels, "names", lambda models, texts: read.named.extend(texts) or {})
    return read


def stage(*texts, **options):
    proposal = Proposal([Candidate(text, -rank / 10) for rank, text in enumerate(texts)])
    return Stage(lambda sources: [proposal] * len(sources), **options)


def answer(*stages, source=SOURCE):
    ranker = Ranker(BY_MODELS, (), RankerModels(ModelNames(None, None, None)))
    config = SimpleNamespace(lower_cased=False, tokenised=False, uncapitalised=False)
    engine = SimpleNamespace(
        config=config, fits=bool, stages=lambda _: stages, ranker=lambda _: ranker
    )
    request = Request(Options(), Target((0, 1)), None, Protected())
    (verdict,) = Selector(engine, request).verdicts([source])
    return next(iter(verdict.scores))


@pytest.mark.parametrize(
    ("stages", "chosen", "checked"),
    [
        ([stage(GOOD, BETTER)], BETTER, [GOOD, BETTER]),
        ([stage(GOOD, BETTER, in_order=True)], GOOD, [GOOD]),
        ([stage(WRONG, GOOD, in_order=True), stage(BETTER)], GOOD, [WRONG, GOOD]),
        ([stage(WRONG), stage(WRONG, GOOD)], GOOD, [WRONG, GOOD]),
    ],
)
def test_a_candidate_is_checked_once_and_only_if_it_is_needed(read, stages, chosen, checked):
    assert (answer(*stages), read.rewrites) == (chosen, checked)


@pytest.mark.parametrize(
    ("source", "text", "named"),
    [
        (SOURCE, BETTER, []),
        (SOURCE, GOOD, [GOOD]),
        ("The damn bus is late", BETTER, ["The damn bus is late"]),
    ],
)
def test_names_are_sought_only_where_one_could_be_lost_or_new(read, source, text, named):
    assert (answer(stage(text), source=source), read.named) == (text, named)
