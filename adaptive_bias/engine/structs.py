"""The numba types of rules, blocks and other bundles of values, and how they are read."""

# mypy: disable-error-code="attr-defined, misc, untyped-decorator"

from collections.abc import Callable
from itertools import count
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_getattr_generic,
    make_attribute_wrapper,
    models,
    register_model,
)

from adaptive_bias.compilable import FEW
from adaptive_bias.engine.records import BLOCK_LAYOUT, Field

_WORD = ir.IntType(64)


class StructType(types.Type):
    """An immutable bundle of values. Each Python class or layout has a subclass of its own."""

    def __init__(self, members: tuple[Any, ...], fields: tuple[Any, ...] = ()) -> None:
        self.members, self.fields = members, fields
        super().__init__(f"{type(self).__name__}({', '.join(map(str, members))})")

    @property
    def mangling_args(self) -> tuple[str, tuple[Any, ...]]:
        return type(self).__name__, () if self.fields else self.members


def new_struct_class(name: str, attributes: list[str]) -> Any:
    """A `StructType` whose members compiled code reads by these names."""
    cls = type(name, (StructType,), {})

    @register_model(cls)
    class Model(models.StructModel):
        def __init__(self, manager: Any, struct: StructType) -> None:
            members = [(f"m{i}", member) for i, member in enumerate(struct.members)]
            super().__init__(manager, struct, members)

    for i, attribute in enumerate(attributes):
        make_attribute_wrapper(cls, f"m{i}", attribute)
    return cls


def constructor(cls: Any) -> Any:
    """What compiled code calls in place of a struct's Python class."""

    @intrinsic
    def construct(context: Any, *members: Any) -> Any:
        struct = cls(tuple(map(types.unliteral, members)))

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            values = cgutils.unpack_tuple(builder, arguments[0], len(members))
            return _bundle(context, builder, struct, values)

        return struct(types.StarArgTuple(struct.members)), generate

    return construct


def _bundle(context: Any, builder: Any, struct: StructType, values: list[Any]) -> Any:
    proxy = cgutils.create_struct_proxy(struct)(context, builder)
    for i, value in enumerate(values):
        setattr(proxy, f"m{i}", value)
    return proxy._getvalue()


def field_type(field: Field) -> Any:
    """The numba type of a field. Arrays are read-only, since a rule keeps nothing on itself."""
    item = numba.from_dtype(np.dtype(field.dtype))
    if field.ndim is None:
        return types.CPointer(item)
    return types.Array(item, field.ndim, "C", readonly=True) if field.ndim else item


class RecordsType(types.Type):
    """The address of packed records of one type."""

    def __init__(self, struct: Any) -> None:
        self.struct = struct
        super().__init__(f"Records_{type(struct).__name__}")


@register_model(RecordsType)
class _RecordsModel(models.PrimitiveModel):
    def __init__(self, manager: Any, records: RecordsType) -> None:
        super().__init__(manager, records, _WORD)


def records_at(struct: Any) -> Any:
    """A function that takes an address as that of records of this type."""

    @intrinsic
    def typed(context: Any, address: Any) -> Any:
        return RecordsType(struct)(types.int64), lambda context, builder, signature, args: args[0]

    return typed


class BlockType(types.Type):
    """A `Block`, as the address of a copy on the stack, which LLVM dissolves after inlining.

    As a `StructType`, its many members would be copied at every call, which slows each compile.
    """

    def __init__(self) -> None:
        super().__init__("Block")


_BLOCK_TYPES = {
    name: field_type(field)
    for name, field in BLOCK_LAYOUT.fields.items()
    if isinstance(field, Field)
}
_BLOCK_OFFSETS = {name: offset for offset, name in enumerate(_BLOCK_TYPES)}
_BLOCK_WORDS = [
    cgutils.voidptr_t if isinstance(member, types.CPointer) else _WORD
    for member in _BLOCK_TYPES.values()
]


@register_model(BlockType)
class _BlockModel(models.PrimitiveModel):
    def __init__(self, manager: Any, block: BlockType) -> None:
        super().__init__(manager, block, _WORD.as_pointer())


@infer_getattr
class _BlockAttributes(AttributeTemplate):
    key = BlockType

    def generic_resolve(self, block: BlockType, name: str) -> Any:
        return _BLOCK_TYPES.get(name)


@lower_getattr_generic(BlockType)
def _block_member(context: Any, builder: Any, block: BlockType, address: Any, name: str) -> Any:
    member = _BLOCK_TYPES[name]
    word = builder.gep(address, [_WORD(_BLOCK_OFFSETS[name])])
    if member == types.boolean:
        return builder.icmp_signed("!=", builder.load(word), _WORD(0))
    return builder.load(builder.bitcast(word, context.get_value_type(member).as_pointer()))


def _width(struct: StructType) -> int:
    return sum(
        _width(member) if isinstance(member, StructType) else 1 + (field.ndim or 0)
        for member, field in zip(struct.members, struct.fields, strict=True)
    )


def array_over(context: Any, builder: Any, kind: Any, data: Any, shape: list[Any]) -> Any:
    """A C-ordered array over memory that something else owns."""
    item_size = context.get_abi_sizeof(context.get_data_type(kind.dtype))
    strides = [_WORD(item_size)]
    for length in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], length))
    array = context.make_array(kind)(context, builder)
    data = builder.bitcast(data, array.data.type)
    context.populate_array(
        array, data=data, shape=shape, strides=strides, itemsize=_WORD(item_size), meminfo=None
    )
    return array._getvalue()


def _load(context: Any, builder: Any, struct: StructType, read: Callable[[Any], Any]) -> Any:
    """Build a record, where ``read`` gives its next word as a given type."""
    values = []
    for member in struct.members:
        if isinstance(member, StructType):
            values.append(_load(context, builder, member, read))
        elif isinstance(member, types.Array):
            data = read(cgutils.voidptr_t)
            shape = [read(_WORD) for _ in range(member.ndim)]
            values.append(array_over(context, builder, member, data, shape))
        elif member == types.boolean:
            values.append(builder.icmp_signed("!=", read(_WORD), _WORD(0)))
        else:
            values.append(read(context.get_value_type(member)))
    return _bundle(context, builder, struct, values)


def _reader(builder: Any, address: Any, struct: StructType, number: Any) -> Callable[[Any], Any]:
    first = builder.inttoptr(address, _WORD.as_pointer())
    start, offsets = builder.gep(first, [builder.mul(number, _WORD(_width(struct)))]), count()

    def read(kind: Any) -> Any:
        word = builder.gep(start, [_WORD(next(offsets))])
        value = builder.load(builder.bitcast(word, kind.as_pointer()))
        # No kernel writes to a record, so these loads may leave the loop.
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return value

    return read


def _copy_block(builder: Any, address: Any) -> Any:
    kind = ir.LiteralStructType(_BLOCK_WORDS)
    value = builder.load(builder.inttoptr(address, kind.as_pointer()))
    value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return builder.bitcast(cgutils.alloca_once_value(builder, value), _WORD.as_pointer())


@intrinsic
def record(context: Any, records: Any, number: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if isinstance(records.struct, BlockType):
            return _copy_block(builder, arguments[0])
        read = _reader(builder, arguments[0], records.struct, arguments[1])
        return _load(context, builder, records.struct, read)

    return records.struct(records, types.int64), generate


@intrinsic
def record_of_few(context: Any, records: Any, number: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address, number = arguments
        readers = [_reader(builder, address, records.struct, _WORD(i)) for i in range(FEW)]

        def read(kind: Any) -> Any:
            values, bit = [reader(kind) for reader in readers], 1
            while len(values) > 1:
                is_odd = builder.icmp_signed("!=", builder.and_(number, _WORD(bit)), _WORD(0))
                pairs = zip(values[::2], values[1::2], strict=True)
                values, bit = [builder.select(is_odd, odd, even) for even, odd in pairs], 2 * bit
            return values[0]

        return _load(context, builder, records.struct, read)

    return records.struct(records, types.int64), generate
