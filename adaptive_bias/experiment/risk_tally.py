"""What `risk` keeps of its runs. Rows are the arms, and then the chosen arm if there is one."""

from collections.abc import Iterator, Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from adaptive_bias.arms import Arm
from adaptive_bias.arms.tails import Tail
from adaptive_bias.engine.batch import Outcomes
from adaptive_bias.engine.moments import Floats, Moments
from adaptive_bias.errors import InputError
from adaptive_bias.report.estimate import Estimate, share
from adaptive_bias.theory.bounds.conditions import LEAST_DISCOUNTED_PULLS
from adaptive_bias.theory.risks import Measures
from adaptive_bias.theory.sample_sizes import SampleSizes

_ROW = 2**31
"""More than any number of pulls, so that one key holds a row and a count."""


@attrs.frozen(eq=False)
class RiskTally:
    """A summary of some runs. Adding two gives the summary of both."""

    runs: int
    losses: dict[str, Moments]
    keys: NDArray[np.int64]
    """Each row and number of pulls that occurred: at most as many as the longest run has pulls."""
    key_runs: Floats
    times_chosen: NDArray[np.int64]
    """By arm: all the runs that chose it, and below that those in which it had a mean."""

    def __add__(self, other: "RiskTally") -> "RiskTally":
        keys, places = np.unique(np.concatenate([self.keys, other.keys]), return_inverse=True)
        key_runs = np.bincount(places, np.concatenate([self.key_runs, other.key_runs]))
        return RiskTally(
            self.runs + other.runs,
            {name: mine + other.losses[name] for name, mine in self.losses.items()},
            keys,
            key_runs.astype(float),
            self.times_chosen + other.times_chosen,
        )

    def measures(self, tails: Sequence[Sequence[Tail | None]], r: float) -> Iterator[Measures]:
        """Each row's figures, given the tail classes of the arms that it can belong to."""
        means = {name: moments.estimate() for name, moments in self.losses.items()}
        for name in means.keys() & {"l2r", "bregman_r"}:
            mean = means[name]
            means[name] = Estimate(mean.value ** (1 / r), mean.se * mean.value ** (1 / r - 1) / r)
        shares = share(self.losses["bias"].count, self.runs)
        for row, classes in enumerate(tails):
            span = slice(*np.searchsorted(self.keys, [row * _ROW + 1, (row + 1) * _ROW]))
            if span.start == span.stop:
                yield Measures(share_with_mean=shares[row])
                continue
            sizes = SampleSizes(self.keys[span] % _ROW, self.key_runs[span])
            has_loss = all(tail and tail.is_sub_psi for tail in classes)
            figures = {
                name: mean[row]
                for name, mean in means.items()
                if (has_loss or "bregman" not in name) and (sizes.can_discount or "log" not in name)
            }
            if all(tail and tail.is_kl for tail in classes):
                figures["kl"] = figures["bregman"]
            yield Measures(share_with_mean=shares[row], sizes=sizes, **figures)


def _count_keys(pulls: NDArray[np.int32]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    rows, width = np.arange(len(pulls))[:, None], int(pulls.max()) + 1
    if width > pulls.shape[1]:  # Sorting then beats a table of every count.
        return np.unique(pulls + _ROW * rows, return_counts=True)
    counts = np.bincount((pulls + width * rows).ravel())
    places = np.flatnonzero(counts)
    return places // width * _ROW + places % width, counts[places]


@attrs.frozen(eq=False)
class RiskSummariser:
    """Summarises one chunk of runs."""

    means: Floats
    constant: NDArray[np.bool_]
    tails: Sequence[Tail | None]
    r: float

    @classmethod
    def of(cls, arms: Sequence[Arm], tails: Sequence[Tail | None], r: float) -> "RiskSummariser":
        """For these arms."""
        constant = [arm.variance == 0 or len(set(arm.support)) == 1 for arm in arms]
        return cls(np.array([arm.mean for arm in arms], float), np.array(constant), tails, r)

    def __call__(self, outcomes: Outcomes) -> RiskTally:
        pulls, chosen = outcomes.kept_pulls, outcomes.chosen
        n_arms, runs = pulls.shape
        estimates = outcomes.kept_total / np.maximum(pulls, 1)
        # A constant arm's error is only rounding, to which its tail class gives an infinite loss.
        np.copyto(estimates, self.means[:, None], where=(pulls == 0) | self.constant[:, None])
        by_arm: list[Any] = [pulls, estimates - self.means[:, None], self._bregman(estimates)]
        times_chosen = np.zeros((2, n_arms), dtype=np.int64)
        if chosen is not None:
            cells = chosen * runs + np.arange(runs)
            by_arm = [np.vstack([rows, rows.ravel()[cells]]) for rows in by_arm]
            for row, picks in enumerate((chosen, chosen[by_arm[0][-1] > 0])):
                times_chosen[row] = np.bincount(picks, minlength=n_arms)
        pulls, has_mean = by_arm[0], by_arm[0] > 0
        where = None if has_mean.all() else has_mean
        losses = {name: Moments.of([values], where) for name, values in self._losses(*by_arm)}
        keys, counts = _count_keys(pulls)
        return RiskTally(runs, losses, keys, counts.astype(float), times_chosen)

    def _bregman(self, estimates: Floats) -> Floats:
        losses = np.zeros_like(estimates)
        for arm, tail in enumerate(self.tails):
            if tail and tail.is_sub_psi:
                losses[arm] = tail.loss(estimates[arm], self.means[arm])
                if losses[arm].max() == np.inf:
                    raise InputError(
                        f"Arm {arm} had a sample mean of {estimates[arm, losses[arm].argmax()]:g}, "
                        f"which its tail class {tail} rules out. Give it a class that holds."
                    )
        return losses

    def _losses(self, counts: Any, error: Floats, bregman: Floats) -> Iterator[tuple[str, Floats]]:
        """Named as in `Measures`, and one at a time so that each stays in the processor's cache."""
        pulls = counts.astype(float)
        # A row with fewer pulls than this in any run has its discounted figures dropped.
        log = np.log(np.maximum(pulls, LEAST_DISCOUNTED_PULLS))
        loglog = np.log(log)
        yield "bias", error
        yield "mse", (squared := error * error)
        yield "l2r", squared**self.r
        yield "normalised_l2", (normalised := pulls * squared)
        yield "log_l2", normalised / log
        yield "loglog_l2", normalised / loglog
        yield "bregman", bregman
        yield "bregman_r", bregman**self.r
        yield "normalised_bregman", (normalised := pulls * bregman)
        yield "loglog_bregman", normalised / loglog
