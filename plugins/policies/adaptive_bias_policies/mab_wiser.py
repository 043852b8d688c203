"""The adapter for MABWiser's context-free policies."""

import reprlib
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np

import adaptive_bias as ab
from adaptive_bias_policies.adapter import Adapter

# A closed list, so that a name in an experiment file can reach nothing else.
_POLICIES = ("EpsilonGreedy", "Popularity", "Random", "Softmax", "ThompsonSampling", "UCB1")


def _library() -> Any:
    """Imported on first use: it is optional, and takes seconds."""
    try:
        from mabwiser import mab  # type: ignore[import-untyped]
    except ImportError as error:
        raise ab.InputError(
            f"MABWiser cannot be imported: {error}. Install it with: pip install mabwiser"
        ) from error
    return mab


@attrs.frozen
class MABWiser(Adapter):
    """Samples as a ``mabwiser.mab.MAB`` does. `Adapter` describes the other parameters.

    Parameters
    ----------
    policy
        One of MABWiser's ``LearningPolicy`` values, or its name, such as ``"UCB1"``.
    parameters
        The parameters of a policy that is given by name, such as ``{"alpha": 1.5}``.
    """

    policy: Any
    parameters: Mapping[str, Any] = attrs.field(default={}, converter=dict, hash=False)
    initial_pulls: int = attrs.field(default=1, kw_only=True)

    # Restated, since a subclass that redefines a field inherits no declaration.
    monotonicity = Adapter.monotonicity

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        if self._name not in _POLICIES:
            raise ab.InputError(
                f"policy is {reprlib.repr(self.policy)}, which is not a context-free policy of "
                f"MABWiser. Use one of: {', '.join(_POLICIES)}."
            )
        if self.parameters and not isinstance(self.policy, str):
            raise ab.InputError(
                f"parameters is {self.parameters}, but {self.policy} already has its own. "
                f"Leave it out, or give policy={self._name!r}."
            )
        library = _library()
        try:
            library.MAB(list(self.labels or (0, 1)), self._learning_policy())
        except (TypeError, ValueError) as error:
            known = getattr(library.LearningPolicy, self._name)._fields
            raise ab.InputError(
                f"MABWiser refused {self}: {str(error).rstrip('.')}. "
                f"The parameters of {self._name} are: {', '.join(known) or 'none'}."
            ) from error

    @property
    def _name(self) -> str:
        return self.policy if isinstance(self.policy, str) else type(self.policy).__name__

    def _learning_policy(self) -> Any:
        if isinstance(self.policy, str):
            return getattr(_library().LearningPolicy, self.policy)(**self.parameters)
        return self.policy

    @property
    def domain(self) -> ab.Domain:  # type: ignore[override]
        """The rewards that MABWiser accepts for this policy."""
        if self._name == "ThompsonSampling" and self._learning_policy().binarizer is None:
            return ab.Domain.BINARY
        return ab.Domain.NONNEGATIVE if self._name == "Popularity" else ab.Domain.REAL

    def _start(self, labels: Sequence[Any], seed: int, pulls: Sequence[tuple[Any, float]]) -> Any:
        bandit = _library().MAB(list(labels), self._learning_policy(), seed=seed)
        bandit.fit(np.array([label for label, _ in pulls]), np.array([paid for _, paid in pulls]))
        return bandit

    def _learn(self, policy: Any, label: Any, reward: float) -> None:
        policy.partial_fit([label], [reward])

    def _ask(self, policy: Any) -> Any:
        return policy.predict()
