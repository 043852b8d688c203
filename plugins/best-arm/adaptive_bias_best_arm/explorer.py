"""The start that all four samplers share."""

import adaptive_bias as ab


class Explorer(ab.Sampler):
    """A sampler that is first asked once every arm has been pulled."""

    __slots__ = ()

    @property
    def initial_pulls(self) -> int:
        return 1
