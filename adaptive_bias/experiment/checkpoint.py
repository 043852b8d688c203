"""Keeping a long call's finished work on disk, and refusing the work of any other."""

import contextlib
import os
import reprlib
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import attrs

from adaptive_bias.arms import Arm
from adaptive_bias.engine.build import mismatch, this_build
from adaptive_bias.engine.identity import identity_of
from adaptive_bias.engine.interrupts import saved_at_the_end
from adaptive_bias.engine.seeds import Seedlike, seed_from
from adaptive_bias.errors import InputError
from adaptive_bias.experiment import checkpoint_file
from adaptive_bias.experiment.checkpoint_file import Entry, Header
from adaptive_bias.experiment.marks import Mark, with_mark
from adaptive_bias.report.result import listed, write_whole
from adaptive_bias.rules import Design

Checkpointlike: TypeAlias = "str | os.PathLike[str] | Checkpoint | None"

IDLE_OPTIONS = ("workers", "executor", "checkpoint", "progress", "compiled", "max_pulls")
"""The options that change no figure."""

_SAVE_SECONDS = 10.0
_WORK_PER_SAVE = 20
"""A large file is written less often, so that writing takes at most a twentieth of the time."""

_WRITING = (0,)
_DIFFERENCES = {"design": "the design or its rules' code", "arms": "the arms"}


@attrs.frozen
class Subject:
    """What a call simulates. A study has several designs, each with its arms."""

    kind: str
    designs: Sequence[Design]
    arms: Sequence[Sequence[Arm]]
    options: Mapping[str, Any]
    """Those that bear on the total of some runs."""

    @classmethod
    def of(
        cls, kind: str, cases: Sequence[tuple[Design, Sequence[Arm]]], /, **options: Any
    ) -> "Subject":
        """From each design with its arms, and the call's options."""
        kept = {
            name: value
            for name, value in sorted(options.items())
            # A default is the same whether or not it is spelt out. Only by_batch's is not False.
            if name not in (*IDLE_OPTIONS, "se")
            and value is not None
            and (value is not False or name == "by_batch")
        }
        return cls(kind, [design for design, _ in cases], [arms for _, arms in cases], kept)

    def digests(self) -> dict[str, str]:
        """By name, so that an error can say which differs."""
        parts = {"design": self.designs, "arms": self.arms, **self.options}
        return {name: identity_of(part) for name, part in parts.items()}


class Checkpoint:
    """An open checkpoint. Nothing is written until there is work to keep."""

    def __init__(self, path: str, subject: Subject, rng: Seedlike) -> None:
        self._path, self._stamp = path, _stamp_of(path)
        stored = checkpoint_file.read_header(path) if self._stamp else None
        self.seed = seed_from(stored.seed if stored and rng is None else rng)
        description = f"{subject.designs[0]} on {len(subject.arms[0])} arms"
        self._header = Header(this_build(), subject.kind, self.seed, description, subject.digests())
        if stored:
            self._check_same(stored)
        self._entries = checkpoint_file.read_entries(path) if stored else {}
        _check_writable(path)
        self._changes = self._saved_changes = 0
        self._due = time.monotonic() + _SAVE_SECONDS
        self._saving = threading.Lock()

    def _refusal(self, fault: str, fix: str) -> InputError:
        return InputError(
            f"The checkpoint {self._path!r} {fault}. It was left as it is. {fix}, or choose "
            "another path."
        )

    def _check_same(self, stored: Header) -> None:
        own = self._header
        if builds := mismatch(stored.build):
            fault = f"was made with {builds[0]}, but this is {builds[1]}"
            raise self._refusal(fault, "Install what made it")
        if stored.kind != own.kind:
            raise self._refusal(f"is of a {stored.kind}, not a {own.kind}", "Repeat that call")
        if names := [
            _DIFFERENCES.get(name, name)
            for name in {**own.digests, **stored.digests}
            if own.digests.get(name) != stored.digests.get(name)
        ]:
            fault = f"is of {stored.description}, and differs in {listed(names)}"
            raise self._refusal(fault, "Repeat the call that made it")
        if stored.seed != own.seed:
            raise self._refusal(f"has the seed {stored.seed}, not {own.seed}", "Leave the seed out")

    def marks(self, key: str, chunk_size: int) -> Sequence[Mark]:
        """The points that one simulation has reached."""
        entry = self._entries.get(key, Entry(chunk_size, ()))
        if entry.chunk_size != chunk_size:
            fault = f"was summed in chunks of {entry.chunk_size:,} runs, not {chunk_size:,}"
            raise self._refusal(fault, "Install what made it")
        return entry.marks

    def record(self, key: str, chunk_size: int, mark: Mark, replaced: Mark | None) -> None:
        """Note a new point, and save if it is time to."""
        marks = with_mark(self.marks(key, chunk_size), mark, replaced)
        self._entries[key] = Entry(chunk_size, marks)
        self._changes += 1
        if time.monotonic() >= self._due:
            self.save()

    def save(self) -> None:
        """Write what is new. Entries never change, so another thread may call this at any time."""
        with self._saving:
            changes, began = self._changes, time.monotonic()
            if changes == self._saved_changes:
                return
            content = checkpoint_file.encoded(self._header, self._entries.copy())
            if self._stamp != _WRITING and _stamp_of(self._path) not in (None, self._stamp):
                raise self._refusal("was changed by another process", "Let only one use it")
            self._stamp = _WRITING  # After Ctrl-C in here, the file may be either version.
            write_whole(self._path, content)
            self._stamp, self._saved_changes = _stamp_of(self._path), changes
            now = time.monotonic()
            self._due = now + max(_SAVE_SECONDS, _WORK_PER_SAVE * (now - began))


def _stamp_of(path: str) -> tuple[int, ...] | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def _check_writable(path: str) -> None:
    try:
        tempfile.TemporaryFile(dir=os.path.dirname(os.path.realpath(path))).close()
    except OSError as error:
        raise InputError(
            f"Cannot write the checkpoint {path!r}: {error.strerror}. Choose a folder that exists "
            "and can be written."
        ) from error


@contextlib.contextmanager
def resumed(
    checkpoint: Checkpointlike, subject: Subject, rng: Seedlike
) -> Iterator[tuple[Checkpoint | None, int]]:
    """The checkpoint if there is one, and the seed. One that is already open is a study's."""
    if checkpoint is None or isinstance(checkpoint, Checkpoint):
        yield checkpoint, seed_from(rng)
        return
    path = os.fspath(checkpoint) if isinstance(checkpoint, os.PathLike) else checkpoint
    if not isinstance(path, str) or not os.path.basename(path) or "\0" in path:
        raise InputError(
            f"checkpoint is {reprlib.repr(checkpoint)}. Give a file's path, such as 'run.ckpt'."
        )
    opened = Checkpoint(path, subject, rng)
    with saved_at_the_end(opened.save):
        yield opened, opened.seed
