"""The style space on its real encoder, and `penblend check`."""

import json
from functools import cache
from pathlib import Path

import docx
import pytest
import torch
from scripted_chat import contents, in_turn, scripted, use_word_models

import penblend
from penblend.checks import models
from penblend.emb2emb.landing import Landing
from penblend.gmm_wae.style_space import StyleGaussians
from penblend.inference.local import LocalBackend
from penblend.pretrained import voices
from penblend.pretrained.engine import LanguageEngine
from penblend.text.faults import Kind

THINGS = "invoice", "parcel", "meeting", "report", "key", "van", "form", "order"
FORMAL = [f"We regret to inform you that the {thing} has been delayed." for thing in THINGS]
CASUAL = [f"lol the {thing} is gonna be late again, sry" for thing in THINGS]
STIFF, LOOSE = "Kindly note that the premises will be closed.", "omg cant believe u ate it all haha"


@pytest.fixture(autouse=True, scope="module")
def no_chat_model():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(voices, "StyleEncoder", cache(voices.StyleEncoder))
        patch.setattr(models, "StyleEncoder", voices.StyleEncoder)
        patch.delattr(LocalBackend, "runtime")
        yield


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    model = penblend.train(FORMAL + CASUAL, styles=["formal"] * 8 + ["casual"] * 8)
    model.save(folder := tmp_path_factory.mktemp("voices") / "model")
    return folder


def test_the_gaussians_have_the_groups_means_and_share_a_variance():
    first, second = torch.tensor([[0.0, 1], [2, 1]]), torch.tensor([[6.0, 0], [8, 4]])
    gaussians = StyleGaussians([first, second])
    assert gaussians.means.tolist() == [[1, 1], [7, 2]]
    assert gaussians.variance.tolist() == pytest.approx([2 + 3, 4 + 3])
    middle, near = gaussians.shares(torch.tensor([[4, 1.5], [1, 1]])).tolist()
    assert middle == pytest.approx([0.5, 0.5])
    assert 0.5 < near[0] < 1


def test_groups_that_differ_only_by_chance_give_no_sure_answer():
    first, second, new = torch.randn(3, 12, 500, generator=torch.Generator().manual_seed(0))
    assert StyleGaussians([first, second]).shares(new).max() < 0.7
    assert StyleGaussians([first, second + 1]).shares(new)[:, 0].min() > 0.8


def test_a_voice_is_told_on_other_topics_and_a_scrap_is_not_guessed(folder):
    stiff, loose, scrap = penblend.load(folder).check([STIFF, LOOSE, "ok then"])
    assert (stiff.style, loose.style, scrap) == ("formal", "casual", ("ok then", None, {}, {}))
    assert sum(stiff.shares.values()) == pytest.approx(1)


def test_a_lone_style_is_told_from_text_in_general():
    found = penblend.train(CASUAL).check(["lol the bus is gonna be late, sry", STIFF])
    assert [voice.style for voice in found] == [penblend.train(CASUAL).styles[0], voices.OTHER]


def test_passages_off_the_voice_are_listed_with_their_lines(cli, folder, tmp_path):
    (page := tmp_path / "a.md").write_text(
        f"# Notes\n\n{STIFF}\n\n```\ncode\n```\n\n{LOOSE}\n\nNo.\n"
    )
    outcome = cli("check", folder, "-i", page, "--style", "formal")
    assert [line.split("\t")[::2] for line in outcome.lines] == [["9", LOOSE]]
    assert outcome.status == 1
    assert "1 of 3 passages are off the voice 'formal'. 1 are too short" in outcome.err
    assert cli("check", folder, STIFF, "--style", "formal")[:2] == (0, "")


def test_a_folder_and_a_table_give_json(cli, folder, tmp_path):
    document = docx.Document()
    document.add_heading("Notes")
    document.add_paragraph(LOOSE)
    (docs := tmp_path / "docs").mkdir()
    document.save(docs / "a.docx")
    (docs / "b.txt").write_text(f"\n\n{STIFF}\n")
    rows = list(map(json.loads, cli("check", folder, "-i", docs, "--json").lines))
    assert [(Path(row["file"]).name, row["line"], row["text"], row["style"]) for row in rows] == [
        ("a.docx", 2, LOOSE, "casual"),
        ("b.txt", 3, STIFF, "formal"),
    ]
    (table := tmp_path / "t.csv").write_text(f"id,text\n1,\n2,{STIFF}\n")
    (row,) = map(json.loads, cli("check", folder, "-i", table, "--json").lines)
    assert (row["line"], [*row["shares"]]) == (2, ["casual", "formal"])


def test_a_style_with_no_examples_is_refused(cli, folder):
    assert "no examples of 'warm'" in cli("check", folder, STIFF, "--style", "warm").err
    with pytest.raises(penblend.PenblendError, match="keeps none"):
        penblend.train([], describe={"warm": "a warm voice"}).check(STIFF)


def test_a_landing_measures_the_move_and_its_end_along_the_mean_offset():
    sources = torch.tensor([[0.0, 0], [0, 2], [0, 4]])
    landing = Landing(sources, sources + torch.tensor([10, 0]), paired=True)
    old, new = torch.tensor([[[0.0, 9], [0, 0], [10, 0]], [[10, 1], [2, 7], [10, 0]]])
    assert landing(old, new).tolist() == pytest.approx([1, 0.2, 0.5])
    assert landing.least == 0.3


def test_pairs_that_show_no_style_doubt_few_rewrites():
    sources, targets = torch.randn(2, 240, 500, generator=torch.Generator().manual_seed(0))
    landing = Landing(sources[:40], targets[:40], paired=True)
    scores = landing(sources[40:], targets[40:])
    assert (scores < landing.least).float().mean() < 0.15 < 0.5 < (scores < 0.3).float().mean()


def test_a_rewrite_that_falls_short_is_asked_for_again_or_else_doubted(real_landing, tmp_path):
    rows = map("\t".join, [("source", "target"), *zip(CASUAL, FORMAL, strict=True)])
    (pairs := tmp_path / "pairs.tsv").write_text("\n".join(rows))
    model, source = penblend.train(pairs), "ugh the printer broke, cant print it"
    timid, bold = "Ugh the printer died, cant print it", "We regret that the printer has broken."
    scripted(model, in_turn({source: [timid, bold, timid, timid]}))
    assert [(r.text, r.reason) for r in (*model.rewrite(source), *model.rewrite(source))] == [
        (bold, ""),
        (timid, Kind.NOT_IN_STYLE.value),
    ]


@pytest.fixture
def real_landing(monkeypatch):
    landing_of = LanguageEngine._landing_of
    use_word_models(monkeypatch)
    monkeypatch.setattr(LanguageEngine, "_landing_of", landing_of)


def test_a_text_that_has_the_voice_is_left_unless_more_is_asked(real_landing):
    model, own = penblend.train(FORMAL), "We regret to inform you that the bus has been delayed."
    scripted(model, lambda text, _: f"{text} Alas.")
    left, other = model.rewrite([own, LOOSE])
    assert (left.text, left.reason) == (own, Kind.ALREADY_THERE.value)
    assert other.text != LOOSE
    assert model.rewrite(own, strength=1.5)[0].text != own


def test_a_voice_is_named_as_the_chat_model_describes_it_and_then_quoted(real_landing):
    def answer(text, chat):
        return "a stiff voice." if chat.source is None else f"{text} indeed"

    backend = scripted(model := penblend.train(FORMAL), answer)
    model.rewrite(LOOSE)
    first, second = (chat for chat in backend.chats if chat.source_text == LOOSE)
    assert first.messages[-1].content.startswith("Rewrite in a stiff voice:")
    assert FORMAL[0] in contents(first)
    assert len(second.messages) == 2
    assert FORMAL[0] in second.messages[0].content


def test_a_blend_is_written_in_one_voice_and_rewritten_and_the_nearest_is_kept(folder):
    mixed = "lol we regret that the printer is gonna be delayed, sry"
    drafts = iter([STIFF, LOOSE, *(f"Item {n} is on the shelf by the door." for n in range(14))])

    def answer(text, chat):
        return next(drafts) if chat.source is None else mixed if "Item 7" in text else text

    scripted(model := penblend.load(folder), answer)
    assert model.generate(1, blend={"formal": 1, "casual": 1}, seed=0) == [mixed]
