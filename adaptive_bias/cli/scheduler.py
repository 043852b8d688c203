"""Connecting to the Dask scheduler that ``--scheduler`` names."""

import concurrent.futures
import contextlib
import logging
import socket
import threading
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from adaptive_bias.errors import InputError

_CONNECT_SECONDS = 5
_EXAMPLE = "tcp://HOST:8786"


@contextlib.contextmanager
def connected(address: str) -> Iterator[Any]:
    """A client, which is closed afterwards. The cluster is left running."""
    place = _host_and_port(address)
    try:
        import distributed
    except ImportError as error:
        raise InputError(
            "--scheduler needs Dask, which is not installed. Install this package with its extra: "
            "pip install 'adaptive-bias[dask]'."
        ) from error
    # Dask logs tracebacks for the failures that reach us as errors too.
    for name in list(logging.root.manager.loggerDict):
        if name.partition(".")[0] in ("distributed", "tornado"):
            logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    try:
        # Dask would keep trying a closed port until its time ran out.
        socket.create_connection(place, _CONNECT_SECONDS).close()
        client = _client_in_time(distributed, address)
    except Exception as error:
        raise InputError(
            f"No Dask scheduler answers at {address!r}: {error}. Check that it is running, and "
            f"give the address that it printed, such as {_EXAMPLE}."
        ) from error
    with contextlib.closing(client):
        yield client


def _client_in_time(dask: Any, address: str) -> Any:
    """Dask's own timeout misses a server that accepts and stays silent, as its dashboard does."""
    answer: concurrent.futures.Future[Any] = concurrent.futures.Future()

    def connect() -> None:
        try:
            answer.set_result(dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False))
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=connect, daemon=True).start()
    if not concurrent.futures.wait([answer], _CONNECT_SECONDS).done:
        raise TimeoutError(f"the port is open, but nothing replied in {_CONNECT_SECONDS} seconds")
    return answer.result()


def _host_and_port(address: str) -> tuple[str, int]:
    with contextlib.suppress(ValueError):
        parts = urlsplit(address if "://" in address else f"tcp://{address}")
        if parts.hostname and parts.port:
            return parts.hostname, parts.port
    raise InputError(f"--scheduler is {address!r}. Give a host and a port, such as {_EXAMPLE}.")
