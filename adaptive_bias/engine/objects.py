"""Machine code as object files, which load in milliseconds and without importing numba."""

import functools
import os
from typing import Any

import attrs
import llvmlite.binding as llvm


@attrs.frozen
class ObjectFile:
    """A compiled kernel: the code, its one entry point, and the outside functions that it calls."""

    code: bytes
    entry: str
    imports: tuple[str, ...]


@functools.cache
def processor() -> tuple[str, str]:
    """The name and features of the processor to compile for, honouring numba's settings."""
    name = os.environ.get("NUMBA_CPU_NAME")
    features = os.environ.get("NUMBA_CPU_FEATURES")
    if features is None:
        try:
            features = "" if name == "generic" else llvm.get_host_cpu_features().flatten()
        except RuntimeError:  # LLVM cannot list them on every platform.
            features = ""
    return name or llvm.get_host_cpu_name(), features


def _machine() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    relocation = {"x86": "static", "ppc": "pic"}.get(target.name[:3], "default")
    return target.create_target_machine(*processor(), opt=3, reloc=relocation, jit=True)


def object_from(assembly: str, entry: str) -> ObjectFile | None:
    """Reduce numba's LLVM module to one function. None if it is tied to this process."""
    module, machine = llvm.parse_assembly(assembly), _machine()
    # With one visible name, no two kernels can collide.
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name != entry:
            value.linkage = "internal"
    passes = llvm.create_new_module_pass_manager()
    passes.add_global_dead_code_eliminate_pass()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
    values = [*module.functions, *module.global_variables]
    if any("NumbaEnv" in value.name or "numba.dynamic" in value.name for value in values):
        return None
    imports = [v.name for v in values if v.is_declaration and not v.name.startswith("llvm.")]
    return ObjectFile(machine.emit_object(module), entry, tuple(imports))


def load(file: ObjectFile) -> tuple[int, object]:
    """The entry point's address, and the object that keeps the code in memory."""
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _machine())
    if os.name != "posix" or not all(map(llvm.address_of_symbol, file.imports)):
        _start_numba()
    missing = [name for name in file.imports if not llvm.address_of_symbol(name)]
    if missing:  # LLVM would abort the process.
        raise OSError(f"unresolved symbols: {missing}")
    engine.add_object_file(llvm.ObjectFileRef.from_data(file.code))
    engine.finalize_object()
    return engine.get_function_address(file.entry), engine


@functools.cache
def _start_numba() -> None:
    """Compiling anything starts numba's runtime, which a rule that makes arrays calls into."""
    import numba

    numba.cfunc(numba.void())(lambda: None)
