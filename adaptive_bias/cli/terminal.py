"""Ctrl-C, and terminals that cannot show every character."""

import codecs
import contextlib
import io
import os
import signal
import socket
import sys
import threading

from adaptive_bias.engine.interrupts import save_now
from adaptive_bias.errors import AdaptiveBiasError

INTERRUPTED = 130

SAVING = threading.Lock()
"""Held while files are written, so that Ctrl-C leaves no draft behind."""

_PATIENCE_SECONDS = 1.0
_CLEAR_PROGRESS_BAR = b"\r\x1b[2K\x1b[?25h"
_IN_ASCII = {"±": "+/-", "─": "-", "−": "-", "≤": "<=", "≥": ">="}


def exit_on_interrupt() -> None:
    """End the process on Ctrl-C, whatever its threads are doing.

    A KeyboardInterrupt would not do: it waits for compiled code to return, the compiler's
    callbacks swallow it, and Python then waits for every worker. So a thread of its own listens.
    """
    if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:  # As in a background job.
        return
    listener, bell = socket.socketpair()
    bell.setblocking(False)

    def listen() -> None:
        with bell:  # Referred to here so that it stays open.
            # A second Ctrl-C does not wait for a checkpoint to be written.
            for end in (threading.Thread(target=_save_and_exit, daemon=True).start, _exit):
                while listener.recv(1)[0] != signal.SIGINT:
                    pass
                end()

    signal.set_wakeup_fd(bell.fileno())
    signal.signal(signal.SIGINT, lambda *_: None)
    threading.Thread(target=listen, name="ctrl-c", daemon=True).start()


def _save_and_exit() -> None:
    failure = ""
    try:
        save_now()
    except AdaptiveBiasError as error:
        failure = f" {error}"
    finally:
        _exit(failure)


def _exit(remark: str = "") -> None:
    SAVING.acquire(timeout=_PATIENCE_SECONDS)
    message = f"Interrupted.{remark}\n".encode(errors="backslashreplace")
    with contextlib.suppress(OSError):
        os.write(2, _CLEAR_PROGRESS_BAR * os.isatty(2) + message)
    os._exit(INTERRUPTED)


def spell_out_unencodable() -> None:
    """Write ``+/-`` for ``±``, and so on, where the terminal's encoding lacks a character."""
    codecs.register_error("adaptive_bias", _in_ascii)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="adaptive_bias")


def _in_ascii(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    character = error.object[error.start]
    return _IN_ASCII.get(character, ascii(character)[1:-1]), error.start + 1
