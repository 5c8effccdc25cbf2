"""Scoring many models' samples with one judge, and printing Markdown tables."""

from functools import cache

from penblend.corpus.reading import read_corpus
from penblend.evaluation.evaluate import header, plain_table
from penblend.evaluation.measures import Measures
from penblend.evaluation.samples import mean_row, score_pool
from penblend.evaluation.systems import model_pools
from penblend.evaluation.tables import table_lines


@cache
def fitted_measures(train):
    measures = Measures(read_corpus(train))
    show("The judge's own accuracy", header(measures)["judge"])
    return measures


class Scored:
    """A model's pools and their scores. `raw` samples are unfiltered, as in the thesis."""

    def __init__(self, model, measures, size, raw=True, blends=True):
        styles, config = measures.train.styles, model._engine.config
        bleus = {name: config.held_out[name] for name in ("reconstruction_bleu", "shuffled_bleu")}
        self.learned = {"steps": config.run.step, **bleus}
        self.pools = model_pools(model, styles, size, blends, seed=0, raw=raw)
        scores = {name: score_pool(pool, measures) for name, pool in self.pools.items()}
        self.rows = {name: row for name, (row, _) in scores.items()}
        self.votes = {name: dict(zip(styles, v, strict=True)) for name, (_, v) in scores.items()}

    def mean(self, names, blends=False):
        """Over the single styles or over the pairs; None if there are none."""
        rows = [self.rows[name] for name, pool in self.pools.items() if pool.is_blend == blends]
        return picked(mean_row(rows), names) if rows else None


def picked(row, names):
    return plain_table({"": {name: row[name] for name in names}})[""]


def show(title, rows):
    rows = {name: row for name, row in rows.items() if row}
    print(f"\n### {title}\n", *table_lines(rows), sep="\n", flush=True)
