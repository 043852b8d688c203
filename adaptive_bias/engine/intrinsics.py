"""The machine-code twins of `adaptive_bias.compilable`."""

# mypy: disable-error-code="attr-defined, misc, untyped-decorator"

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from adaptive_bias import compilable
from adaptive_bias.compilable import FEW_REALS
from adaptive_bias.engine import structs

_WORD = ir.IntType(64)


@intrinsic
def _few_reals(context: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.alloca_once(builder, ir.DoubleType(), size=FEW_REALS)

    return types.CPointer(types.float64)(), generate


@intrinsic
def _window(context: Any, buffer: Any, start: Any, size: Any) -> Any:
    kind = types.Array(buffer.dtype, 1, "C")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = builder.gep(arguments[0], [arguments[1]])
        return structs.array_over(context, builder, kind, data, [arguments[2]])

    return kind(buffer, types.int64, types.int64), generate


@intrinsic
def _counter(context: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        cell = cgutils.alloca_once(builder, _WORD)
        builder.store(_WORD(0), cell)
        return cell

    return types.CPointer(types.int64)(), generate


@intrinsic
def _rarely(context: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.function.attributes.discard("alwaysinline")
        builder.function.attributes.update({"cold", "noinline"})
        return context.get_dummy_value()

    return types.none(), generate


@intrinsic(prefer_literal=True)
def _reject(context: Any, *arguments: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        with builder.if_then(cgutils.true_bit):
            context.call_conv.return_user_exc(builder, ValueError, ())
        return context.get_dummy_value()

    return types.none(types.StarArgTuple(arguments)), generate


def _caller(result: Any, arity: int) -> Any:
    @intrinsic
    def call(context: Any, *arguments: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
            address, *values = (
                context.cast(builder, value, kind, result if i else types.int64)
                for i, (value, kind) in enumerate(
                    zip(cgutils.unpack_tuple(builder, packed[0]), arguments, strict=True)
                )
            )
            item = context.get_value_type(result)
            function = ir.FunctionType(item, [item] * arity)
            return builder.call(builder.inttoptr(address, function.as_pointer()), values)

        return result(types.StarArgTuple(arguments)), generate

    return call


def _converter(result: Any, *accepted: Any) -> Any:
    """A cast that compiles only from the accepted kinds of type."""

    @intrinsic
    def convert(context: Any, value: Any) -> Any:
        if not isinstance(value, accepted):
            return None
        return result(value), lambda context, builder, signature, arguments: context.cast(
            builder, arguments[0], value, result
        )

    return convert


def _reinterpreter(source: Any, result: Any) -> Any:
    @intrinsic
    def reinterpret(context: Any, value: Any) -> Any:
        return result(source), lambda context, builder, signature, arguments: builder.bitcast(
            arguments[0], context.get_value_type(result)
        )

    return reinterpret


TWINS: dict[Callable[..., Any], Any] = {
    compilable.u64: _converter(types.uint64, types.Integer),
    compilable.signed: _converter(types.int64, types.Integer),
    compilable.as_whole: _converter(types.int64, types.Integer, types.Boolean),
    compilable.as_real: _converter(types.float64, types.Float, types.Integer, types.Boolean),
    compilable.as_truth: _converter(types.boolean, types.Boolean),
    compilable.bits_of: _reinterpreter(types.float64, types.uint64),
    compilable.from_bits: _reinterpreter(types.uint64, types.float64),
    compilable.rarely: _rarely,
    compilable.counter: _counter,
    compilable.record: structs.record,
    compilable.record_of_few: structs.record_of_few,
    compilable.few_reals: _few_reals,
    compilable.window: _window,
    compilable.call_kernel: _caller(types.int64, 5),
    compilable.call_real: _caller(types.float64, 2),
    compilable.reject: _reject,
}
