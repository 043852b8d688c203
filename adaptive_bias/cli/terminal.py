"""Ctrl-C, and terminals that cannot show every character."""

import codecs
import contextlib
import io
import os
import signal
import socket
import sys
import threading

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
            while listener.recv(1)[0] != signal.SIGINT:
                pass
            SAVING.acquire(timeout=_PATIENCE_SECONDS)
            with contextlib.suppress(OSError):
                os.write(2, _CLEAR_PROGRESS_BAR * os.isatty(2) + b"Interrupted.\n")
            os._exit(INTERRUPTED)

    signal.set_wakeup_fd(bell.fileno())
    signal.signal(signal.SIGINT, lambda *_: None)
    threading.Thread(target=listen, name="ctrl-c", daemon=True).start()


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
