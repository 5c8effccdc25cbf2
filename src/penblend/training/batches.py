"""Which rows each step trains on: balanced styles, similar lengths, a pure function of the step."""

import numpy as np

from penblend.training.tokens.rows import Indices


class BatchOrder:
    def __init__(
        self,
        groups: list[Indices],
        lengths: Indices,
        batch_tokens: int,
        seed: int,
        pure: bool = False,
        shares: list[float] | None = None,
        keys: Indices | None = None,
    ) -> None:
        """`groups` holds each style's rows. With `pure`, a batch has rows of one style.

        Rows share a batch if their `keys`, or else their lengths, are near.
        """
        total = sum(map(len, groups))
        self.quotas = [round(total * s) for s in shares or [1 / len(groups)] * len(groups)]
        self.groups, self.lengths, self.batch_tokens = groups, lengths, batch_tokens
        self.pure, self.seed, self.keys = pure, seed, lengths if keys is None else keys
        self._epoch, self._first_step, self._batches = 0, 0, self._plan(0)
        self.steps_an_epoch = len(self._batches)

    def rows(self, step: int) -> Indices:
        """Steps must be asked for in rising order."""
        while step >= self._first_step + len(self._batches):
            self._first_step += len(self._batches)
            self._epoch += 1
            self._batches = self._plan(self._epoch)
        return self._batches[step - self._first_step]

    def _plan(self, epoch: int) -> list[Indices]:
        random = np.random.default_rng([self.seed, epoch])
        drawn = [
            np.resize(random.permutation(group), quota)
            for group, quota in zip(self.groups, self.quotas, strict=True)
        ]
        batches = []
        for rows in drawn if self.pure else [np.concatenate(drawn)]:
            # The jitter varies a row's neighbours from one epoch to the next.
            rows = rows[np.argsort(self.keys[rows] + random.uniform(0, 2, len(rows)))]
            batch_of_row = (self.lengths[rows] + 1).cumsum() // self.batch_tokens
            batches += np.split(rows, np.flatnonzero(np.diff(batch_of_row)) + 1)
        return [batches[i] for i in random.permutation(len(batches))]
