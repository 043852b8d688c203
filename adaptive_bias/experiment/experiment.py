"""The composition of four rules, and the verbs that act on it."""

import contextlib
import numbers
from collections.abc import Iterable, Iterator
from typing import Any

import attrs
from numpy.typing import ArrayLike

from adaptive_bias import registry
from adaptive_bias.arms import Arm, as_arms
from adaptive_bias.arms.scipy_arm import MAX_ARMS
from adaptive_bias.arms.tails import Tail
from adaptive_bias.engine.cluster import Cluster, Executorlike, cluster_of
from adaptive_bias.engine.identity import identity_of
from adaptive_bias.engine.replay import Run, checked_table, replay_table
from adaptive_bias.engine.seeds import Seedlike, seed_from
from adaptive_bias.experiment.breakdown import Breakdown, breakdown
from adaptive_bias.experiment.checkpoint import Checkpoint, Checkpointlike, Subject, resumed
from adaptive_bias.experiment.events import Eventlike, event_of
from adaptive_bias.experiment.exact import Exact, exact
from adaptive_bias.experiment.precision import DEFAULT_CAP
from adaptive_bias.experiment.risk import Risk, measure_risk
from adaptive_bias.experiment.settings import Settings
from adaptive_bias.experiment.simulation import Simulation, simulate
from adaptive_bias.parameters import check_flag, check_list, check_real, check_whole
from adaptive_bias.rules import Design
from adaptive_bias.theory import signs
from adaptive_bias.theory.lift import with_lifts
from adaptive_bias.theory.prediction import Prediction
from adaptive_bias.verification.contracts import check_first_use


@contextlib.contextmanager
def _placed(
    settings: Settings,
    subject: Subject,
    rng: Seedlike,
    executor: Executorlike,
    checkpoint: Checkpointlike,
) -> Iterator[Settings]:
    """The settings with their executor, their checkpoint, and the seed, which may come from it."""
    cluster = cluster_of(executor, settings.workers)
    # Only a study hands these over already open. It plots no runs, so none need be sent or saved.
    if isinstance(executor, Cluster) or isinstance(checkpoint, Checkpoint):
        settings = attrs.evolve(settings, keeps_sample=False)
    with resumed(checkpoint, subject, rng) as (opened, seed):
        key = identity_of(subject.digests()) if opened else ""
        yield attrs.evolve(settings, seed=seed, cluster=cluster, checkpoint=opened, key=key)


@attrs.frozen
class Experiment(Design):
    """How arms are sampled, when the run stops, which arm is reported, and at what time.

    An experiment holds no arms, since a guaranteed sign holds for any.

    Parameters
    ----------
    sampler : Sampler
    stopping : StoppingRule
    chooser : Chooser, optional
    rewinder : Rewinder, optional
    lower_is_better : bool
        Whether the rules that seek, test for or choose the best arm take that to be the lowest.

    Examples
    --------
    >>> import adaptive_bias as ab
    >>> experiment = ab.Experiment(ab.UCB(delta=0.1), ab.FixedHorizon(200))
    >>> experiment.predict(3).arms[0].sign
    <Sign.NEGATIVE: 'negative'>
    """

    def _checked(self, arms: Iterable[Any]) -> tuple[Arm, ...]:
        known = as_arms(arms)
        self.check(known)
        return known

    def predict(
        self,
        arms: int | Iterable[Any],
        *,
        control: int | None = None,
        verify: bool = False,
        rng: Seedlike = 0,
    ) -> Prediction:
        """The sign of each bias, by theorem and without simulating.

        Parameters
        ----------
        arms
            The reward distributions, or only how many there are.
        control
            An arm to measure lifts from. Their signs are in ``lift`` and ``chosen_lift``.
        verify
            Whether to search first for counterexamples to what third parties declare. If one is
            found, every sign that rested on their word becomes undetermined.
        rng
            The seed of that search.
        """
        known: int | tuple[Arm, ...]
        if isinstance(arms, numbers.Real | int):
            known = check_whole("The number of arms", arms, least=1, most=MAX_ARMS)
            self.check(known)
        else:
            known = self._checked(arms)
        prediction = signs.predict(self, known, registry.strategies())
        if verify:
            from adaptive_bias.verification.predictions import verified

            prediction = verified(prediction, rng)
        return with_lifts(prediction, control)

    def simulate(
        self,
        arms: Iterable[Any],
        runs: int | None = None,
        *,
        rng: Seedlike = None,
        control: int | None = None,
        given: Eventlike | None = None,
        se: float | None = None,
        reduce_variance: bool = False,
        workers: int | None = None,
        executor: Executorlike = None,
        checkpoint: Checkpointlike = None,
        keep_runs: bool = False,
        max_pulls: int | None = None,
        compiled: bool = True,
        progress: bool | None = None,
        by_batch: bool | None = None,
    ) -> Simulation:
        """Measure each bias, with its standard error.

        Parameters
        ----------
        arms
            The reward distributions: arms of this library, or frozen scipy.stats distributions.
        runs
            How many times to run the experiment: 10,000 by default. With ``se`` it is the cap, by
            default 10 million.
        rng
            The seed. The same seed gives the same bits, with any number of workers.
        control
            An arm to measure lifts from.
        given
            An event to condition on as well: "stopped_early", "rejected", either with ``not_`` in
            front, or a function from a chunk's `PerRun` to one truth value for each run.
        se
            Stop once the biases of the arms, the chosen arm and the lifts have this standard error.
        reduce_variance
            Whether to sharpen ``bias`` with control variates from Lemma 6.
        workers
            Threads to use. By default, one for each core. With an executor: the tasks that it can
            run at once, which it is asked for by default.
        executor
            A `concurrent.futures.Executor` or a ``distributed.Client`` to play the runs on. The
            results are the same, and it is left open.
        checkpoint
            A file that keeps the finished work. The same call resumes from it, and one with more
            runs or a smaller ``se`` extends it. Without ``rng``, its seed is used.
        keep_runs
            Whether to keep every run's outcome, in ``per_run``. Memory then grows with the runs.
        max_pulls
            A run that is still going after this many pulls raises `LimitError`. By default it is
            the horizon; with none, 10 million, or 200,000 if a rule or an arm runs as Python.
        compiled
            False runs every rule as Python, for debugging. The results are the same.
        progress
            Whether long simulations show a bar. By default they do in a terminal or notebook.
        by_batch
            Whether to draw whole batches at once, which gives the same distribution. By default it
            does so for long batches of Bernoulli or Gaussian rewards, if rules read only totals.
        """
        known = self._checked(arms)
        if runs is None:
            runs = 10_000 if se is None else DEFAULT_CAP
        prediction = with_lifts(signs.predict(self, known, registry.strategies()), control)
        event = None if given is None else event_of(given, self)
        se = None if se is None else check_real("se", se, above=0)
        reduce_variance = check_flag("reduce_variance", reduce_variance)
        subject = Subject.of(
            "simulation",
            [(self, known)],
            control=prediction.control,
            given=given,
            reduce_variance=reduce_variance,
            keep_runs=keep_runs,
            by_batch=by_batch,
        )
        asked = Settings(runs, 0, workers, max_pulls, compiled, progress, by_batch)
        with _placed(asked, subject, rng, executor, checkpoint) as settings:
            return simulate(
                self,
                known,
                settings,
                prediction,
                keep_runs,
                event=event,
                se=se,
                reduce_variance=reduce_variance,
            )

    def breakdown(
        self,
        arms: Iterable[Any],
        runs: int = 10_000,
        *,
        rng: Seedlike = None,
        workers: int | None = None,
        executor: Executorlike = None,
        checkpoint: Checkpointlike = None,
        max_pulls: int | None = None,
        compiled: bool = True,
        progress: bool | None = None,
        by_batch: bool | None = None,
    ) -> Breakdown:
        """Split each bias into what sampling, stopping, choosing and rewinding add, in that order.

        The parameters are those of `simulate`, and a seed gives the same total.
        """
        known = self._checked(arms)
        subject = Subject.of("breakdown", [(self, known)], by_batch=by_batch)
        asked = Settings(runs, 0, workers, max_pulls, compiled, progress, by_batch)
        with _placed(asked, subject, rng, executor, checkpoint) as settings:
            return breakdown(self, known, settings)

    def risk(
        self,
        arms: Iterable[Any],
        runs: int = 10_000,
        *,
        rng: Seedlike = None,
        workers: int | None = None,
        executor: Executorlike = None,
        checkpoint: Checkpointlike = None,
        r: float = 0.5,
        tails: Iterable[Tail | None] | None = None,
        max_pulls: int | None = None,
        compiled: bool = True,
        progress: bool | None = None,
    ) -> Risk:
        """Measure how far off each sample mean is, beside every bound that applies.

        The parameters not listed are those of `simulate`, and a seed gives the same runs.

        Parameters
        ----------
        r
            The power, between 0 and 1, in the risks ``(E loss ** r) ** (1 / r)``.
        tails
            A tail class for each arm, on your word. None keeps an arm's own.

        Examples
        --------
        >>> import adaptive_bias as ab
        >>> experiment = ab.Experiment(ab.RoundRobin(), ab.FixedHorizon(20))
        >>> risk = experiment.risk([ab.Gaussian(0, sd=3)], rng=0)
        >>> risk.arms[0].bound("Proposition 4.1", "normalised_l2").value
        9.0
        """
        known = self._checked(arms)
        prediction = signs.predict(self, known, registry.strategies())
        tails = None if tails is None else check_list("tails", tails)
        subject = Subject.of("risk", [(self, known)], r=r, tails=tails)
        asked = Settings(runs, 0, workers, max_pulls, compiled, progress)
        with _placed(asked, subject, rng, executor, checkpoint) as settings:
            return measure_risk(self, known, settings, prediction, r, tails)

    def exact(
        self, arms: Iterable[Any], *, workers: int | None = None, compiled: bool = True
    ) -> Exact:
        """Compute each bias with no Monte Carlo error, for Bernoulli arms.

        The design needs a horizon, and rules that read only counts of pulls and successes. Any
        other raises `InputError` at once, and one that is too large raises `LimitError`.

        Parameters
        ----------
        arms
            `Bernoulli` arms.
        workers
            Threads to use. By default, one for each core. The results are the same.
        compiled
            False runs every rule as Python, for debugging.

        Examples
        --------
        >>> import adaptive_bias as ab
        >>> experiment = ab.Experiment(ab.Greedy(ties="first"), ab.FixedHorizon(3))
        >>> experiment.exact([ab.Bernoulli(0.5), ab.Bernoulli(0.5)]).bias.value.tolist()
        [-0.0625, -0.0625]
        """
        known = self._checked(arms)
        prediction = signs.predict(self, known, registry.strategies())
        return exact(self, known, prediction, workers, compiled)

    def replay(self, table: ArrayLike, *, rng: Seedlike = None, compiled: bool = True) -> Run:
        """Run once on given rewards, and show the path.

        Parameters
        ----------
        table
            X*, of shape (pulls, arms): ``table[i][k]`` is the reward of arm k's i-th pull.
        rng
            The seed of the rules' own randomness.
        compiled
            False runs every rule as Python.

        Examples
        --------
        >>> import adaptive_bias as ab
        >>> experiment = ab.Experiment(ab.Greedy(), ab.FixedHorizon(4))
        >>> experiment.replay([[1.0, 2.0], [5.0, -3.0], [0.0, 0.0]], rng=0).path.tolist()
        [0, 1, 1, 0]
        """
        rewards = checked_table(self, table)
        check_first_use(self, rewards.shape[1])
        return replay_table(self, rewards, seed_from(rng), compiled)
