"""What a report says first, and in which words."""

from random import Random

from toy import reviews, write_csv


def test_word_salad_opens_with_a_warning_and_the_examples_precede_the_scores(cli, tmp_path):
    rows, random = reviews(200), Random(0)
    train = write_csv(tmp_path / "a.csv", rows[:160])
    test = write_csv(tmp_path / "b.csv", rows[160:])
    shuffled = [(" ".join(random.sample(t.split(), t.count(" ") + 1)), s) for t, s in rows[160:]]
    salad, report = write_csv(tmp_path / "salad.csv", shuffled), tmp_path / "report.html"
    outcome = cli("evaluate", salad, test, "--train", train, "--report", report)
    assert outcome.lines[2].startswith("The samples may be nonsense")
    assert "cannot tell how much of the text you could use" in outcome.out
    page = report.read_text().partition("</style>")[2]
    parts = ["may be nonsense", "have the wanted", "cannot tell", "The first samples", "<dl>"]
    assert sorted(parts, key=page.index) == parts
    assert "pool: 20 of negative, 20 of positive" in page and "{" not in page
