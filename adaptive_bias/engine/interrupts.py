"""What must be saved if the process is about to end without unwinding, as the command does."""

import contextlib
from collections.abc import Callable, Iterator

_SAVES: list[Callable[[], None]] = []


@contextlib.contextmanager
def saved_at_the_end(save: Callable[[], None]) -> Iterator[None]:
    """Call ``save`` however the block ends. `save_now` may call it from another thread."""
    _SAVES.append(save)
    try:
        yield
    finally:
        try:
            save()
        finally:
            _SAVES.remove(save)


def save_now() -> None:
    """Save for every block that is still open."""
    for save in list(_SAVES):
        save()
