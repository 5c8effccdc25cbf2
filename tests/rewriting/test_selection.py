"""Which candidates are checked, and which texts the slow models of the checks have to read."""

from types import SimpleNamespace

import pytest
from scripted_chat import use_opinions

from penblend.checks.judge import VerifyingJudge
from penblend.checks.models import CheckingModels, ModelNames
from penblend.checks.verifier import Opinion
from penblend.corpus.styles.target import Target
from penblend.protocols import Candidate, Options, Proposal, Request, Stage
from penblend.rewriting.selection import Selector
from penblend.text.context import Context
from penblend.text.faults import Kind
from penblend.text.protected import Protected

SOURCE = "the damn bus is late"
GOOD, BETTER, WRONG = "the bus is delayed", "the bus is late", "the bus is early"


@pytest.fixture
def read(monkeypatch):
    """It lists the rewrites that the verifier read, and the texts searched for names."""
    read, chances = SimpleNamespace(rewrites=[], named=[]), {GOOD: 0.9, BETTER: 1, WRONG: 0}

    def opinion(case, allowed):
        read.rewrites.append(case.rewrite)
        return Opinion(chances[case.rewrite], Kind.CHANGED, 1)

    use_opinions(monkeypatch, opinion)
    monkeypatch.setattr(CheckingModels, "names", lambda _, text: read.named.append(text) or set())
    return read


def stage(*texts, **options):
    proposal = Proposal([Candidate(text, -rank / 10) for rank, text in enumerate(texts)])
    return Stage(lambda sources: [proposal] * len(sources), **options)


def answer(*stages, source=SOURCE):
    judge = VerifyingJudge(Protected(), models=CheckingModels(ModelNames(None, None, None)))
    config = SimpleNamespace(lower_cased=False, tokenised=False, uncapitalised=False)
    engine = SimpleNamespace(
        config=config, fits=bool, stages=lambda _: stages, judge=lambda _: judge
    )
    request = Request(Options(), Target((0, 1)), None, Protected())
    (verdict,) = Selector(engine, request).verdicts([source], [Context()])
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
        ("the damn Bus is late", BETTER, []),
        ("the Damn bus is late", BETTER, ["the Damn bus is late"]),
    ],
)
def test_names_are_sought_only_where_one_could_be_lost(read, source, text, named):
    assert (answer(stage(text), source=source), read.named) == (text, named)
