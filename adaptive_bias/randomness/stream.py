"""The `random` argument of a rule or an arm."""

import attrs

from adaptive_bias.compilable import reject, struct
from adaptive_bias.randomness import keys, variates
from adaptive_bias.randomness.normal import normal

HURRIED = 2
"""With so many normals ready, a gamma draw takes its first candidate. If that was not sure to be
right, it adds `IN_DOUBT` to the count of draws, and the engine asks again without hurry."""

IN_DOUBT = 2**40


@struct
@attrs.define
class Random:
    """Random numbers for one decision.

    The n-th call in a decision always reads the same bits, whatever the rewards were and
    whatever earlier decisions drew. So changing one reward shifts no other randomness.
    """

    _stream: int
    _step: int
    _drawn: list[int]
    # The engine may draw the first normals for a whole block at once, which vectorises.
    _n_ready: int
    _ready: tuple[float, float]
    # If not 0, the address of a quantile function: beta and gamma are then drawn monotonically.
    _quantile: int

    def _key(self) -> int:
        self._drawn[0] += 1
        return keys.draw_key(self._step, self._drawn[0] - 1)

    def uniform(self, low: float = 0.0, high: float = 1.0) -> float:
        """Uniform between ``low`` and ``high``."""
        return low + (high - low) * keys.uniform(self._key())

    def uniform_at(self, first: int, second: int = 0) -> float:
        """Uniform on (0, 1), and the same in every round of a run for the same arguments.

        Use it for a draw that belongs to the run, to an arm or to a pull, not to the round.
        """
        return keys.uniform(keys.fixed_key(self._stream, first, second))

    def integer(self, n: int) -> int:
        """Uniform on 0, 1, ..., n - 1."""
        if n < 1:
            reject("it called random.integer({}). Pass 1 or more.", n)
        return int(keys.uniform(self._key()) * n)

    def bernoulli(self, p: float) -> bool:
        """True with probability ``p``."""
        return keys.uniform(self._key()) < p

    def normal(self, mean: float = 0.0, sd: float = 1.0) -> float:
        """A normal draw."""
        key = self._key()
        if self._n_ready and self._drawn[0] == 1:
            return mean + sd * self._ready[0]
        return mean + sd * normal(key)

    def exponential(self, mean: float = 1.0) -> float:
        """An exponential draw."""
        return mean * variates.exponential(self._key())

    def _is_hurried(self) -> bool:
        # A draw in doubt can have another law, so a rule that redraws must soon get true ones.
        return self._n_ready == HURRIED and self._drawn[0] % IN_DOUBT < HURRIED

    def _hurried_gamma(self, shape: float) -> float:
        key, number = self._key(), self._drawn[0] % IN_DOUBT
        z = self._ready[0] if number == 1 else self._ready[1] if number == 2 else normal(key)
        is_usual = (shape >= 1) & (shape < 1e300) & (self._quantile == 0)
        draw, is_sure = variates.gamma_candidate(key, shape if is_usual else 1.0, z)
        self._drawn[0] |= 0 if is_sure & is_usual else IN_DOUBT
        return abs(draw)

    def gamma(self, shape: float) -> float:
        """A gamma draw with scale 1."""
        if self._is_hurried():
            return self._hurried_gamma(shape)
        if not 0 < shape < 1e300:
            reject("it called random.gamma({}). Pass a finite shape above 0.", shape)
        if self._quantile:
            return variates.monotone_gamma(self._key(), shape, self._quantile)
        return variates.gamma(self._key(), shape)

    def beta(self, a: float, b: float) -> float:
        """A beta draw."""
        if self._is_hurried():
            x = self._hurried_gamma(a)
            return x / (x + self._hurried_gamma(b))
        if not (0 < a < 1e300 and 0 < b < 1e300):
            reject("it called random.beta({}, {}). Pass finite shapes above 0.", a, b)
        if self._quantile:
            return variates.monotone_beta(self._key(), self._key(), a, b, self._quantile)
        return variates.beta(self._key(), self._key(), a, b)

    def binomial(self, n: int, p: float) -> int:
        """The successes in ``n`` trials."""
        if not (n >= 0 and 0 <= p <= 1):
            reject("it called random.binomial({}, {}). Pass n from 0 up and p from 0 to 1.", n, p)
        return variates.binomial(self._key(), n, p)

    def poisson(self, rate: float) -> int:
        """A Poisson draw."""
        if not 0 <= rate <= 1e9:
            reject("it called random.poisson({}). Pass a rate from 0 to 1e9.", rate)
        return variates.poisson(self._key(), rate)


def random_at(stream: int, step: int, drawn: list[int], quantile: int = 0) -> Random:
    """The `Random` of a decision for which nothing was drawn ahead."""
    return Random(stream, step, drawn, 0, (0.0, 0.0), quantile)
