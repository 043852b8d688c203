"""The estimators that use propensities or batches."""

import attrs
import numpy as np
import pytest

from adaptive_bias.analysis.estimators.stratified import BatchStratified
from adaptive_bias.analysis.estimators.weighted import AIPW, IPW, AdaptivelyWeighted
from adaptive_bias.logs.estimator import Study
from adaptive_bias.logs.log import Grain, Log

ARMS, REWARDS = np.array([0, 1, 1, 0, 1, 1]), np.array([0.5, 1.5, 2, -0.5, 1, 2.5])
SECOND = np.array([0.5, 0.5, 0.7, 0.8, 0.85, 0.9])
CHANCES = np.column_stack([1 - SECOND, SECOND])
LOG = Log.of_pulls(ARMS, REWARDS, 2, propensity=CHANCES[np.arange(6), ARMS])
WEIGHTED = [IPW(), AIPW(), AdaptivelyWeighted(), AdaptivelyWeighted("two-point")]


@pytest.mark.parametrize("chances", [CHANCES, None], ids=["rebuilt", "logged"])
@pytest.mark.parametrize(
    ("estimator", "value", "se"),
    [
        (AIPW(), (-0.25, 1.63523187), (0.43700369, 0.53279916)),
        (AdaptivelyWeighted(), (-0.13201735, 1.6411009), (0.42868383, 0.52010598)),
        (AdaptivelyWeighted("two-point"), (-0.07185757, 1.60963494), (0.4297691, 0.53005458)),
    ],
    ids=["uniform", "constant", "two-point"],
)
def test_the_values_of_hadad_et_al(estimator, value, se, chances):
    """From the code of Hadad et al. (2021), with a baseline of 0."""
    means = attrs.evolve(estimator, baseline="zero").estimate(Study(log=LOG, chances=chances)).means
    np.testing.assert_allclose([means.value, means.se], [value, se], atol=1e-8)


def test_a_lift_has_the_error_of_the_difference_in_scores():
    scores = np.eye(2)[ARMS] * REWARDS[:, None] / CHANCES @ [-1, 1]
    lifts = AIPW(baseline="zero").estimate(Study(log=LOG, control=0)).lifts
    np.testing.assert_allclose(lifts.value, [0, scores.mean()])
    np.testing.assert_allclose(lifts.se, [0, scores.std() / 6**0.5])


def bandit(rng, trend=0.0):
    """Ten batches of 200, each giving the leader 80%. The true lift is 0.1."""
    count, total, chances = np.zeros((10, 2), int), np.zeros((10, 2)), np.full((10, 2), 0.5)
    for step in range(10):
        if step:
            chances[step] = 0.2 + 0.6 * np.eye(2)[(total.sum(0) / count.sum(0)).argmax()]
        count[step] = rng.multinomial(200, chances[step])
        total[step] = rng.normal(
            count[step] * (5 + trend * step + np.array([0, 0.1])), count[step] ** 0.5
        )
    log = Log(
        labels="ab",
        grain=Grain.BATCHES,
        step=np.arange(20) // 2,
        arm=np.arange(20) % 2,
        count=count.ravel(),
        total=total.ravel(),
        squares=rng.chisquare(count.ravel() - 1),
        propensity=chances.ravel(),
    )
    return Study(log=log, control=0)


@pytest.mark.parametrize("estimator", [*WEIGHTED, BatchStratified()], ids=str)
def test_lifts_cover_in_a_batched_bandit(estimator):
    rng, trend = np.random.default_rng(0), 0.05 * isinstance(estimator, BatchStratified)
    studies = [bandit(rng, trend) for _ in range(500)]
    assert estimator.obstacle(studies[0]) is None
    lifts = [estimator.estimate(study).lifts for study in studies]
    # Three standard errors.
    assert np.mean([x.low[1] < 0.1 < x.high[1] for x in lifts]) == pytest.approx(0.95, abs=0.03)


@pytest.mark.parametrize("estimator", WEIGHTED, ids=str)
def test_weights_need_every_arm_to_have_a_chance(estimator):
    assert "needs propensities" in estimator.obstacle(Study(log=Log.of_pulls(ARMS, REWARDS, 2)))
    assert "deterministic" in estimator.obstacle(Study(log=LOG, chances=np.eye(2)[ARMS]))
    once = np.concatenate([CHANCES[:5], [[0, 1]]])
    assert "0 had no chance" in estimator.obstacle(Study(log=LOG, chances=once))


def test_only_adaptive_weights_need_the_chances_of_arms_not_pulled():
    study = Study(log=attrs.evolve(LOG, labels="abc"), control=0)
    assert "every arm's" in AdaptivelyWeighted().obstacle(study)
    for estimator in (IPW(), AIPW()):
        assert estimator.obstacle(study) is None
        assert np.isnan(estimator.estimate(study).lifts.low).tolist() == [False, False, True]
