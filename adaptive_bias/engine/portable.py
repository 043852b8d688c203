"""A program that can be sent to another process."""

from collections.abc import Sequence
from typing import Any

from adaptive_bias.arms import Arm
from adaptive_bias.engine.program import Program
from adaptive_bias.errors import ExecutorError
from adaptive_bias.rules import Design
from adaptive_bias.rules.mirrors import name_of


class PortableProgram(Program):
    """A program holds machine addresses, so unpickling one builds it again."""

    def __init__(self, design: Design, arms: Sequence[Arm], **options: Any) -> None:
        super().__init__(design, arms, **options)
        self._recipe = design, arms, options

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuilt, (*self._recipe, _code_of(self))


def _code_of(program: Program) -> list[str]:
    return [stage.records[0].layout.digest if stage.records else "" for stage in program.stages]


def _rebuilt(
    design: Design, arms: Sequence[Arm], options: dict[str, Any], code: list[str]
) -> PortableProgram:
    program = PortableProgram(design, arms, **options)
    # A class from a module travels by name, and the worker may have imported another version.
    for stage, found, wanted in zip(program.stages, _code_of(program), code, strict=False):
        if found != wanted:
            raise ExecutorError(
                f"A worker has other code for {name_of(stage.parts[0])} than this process, so its "
                "results would differ. Give it the same version of that module, and restart it."
            )
    return program
