"""Portable vector values for Numba kernels.

Numba's own vectoriser does poorly on short windows. These intrinsics emit LLVM's generic vector
types, which it lowers to SSE, AVX or NEON. Lane counts must be constants, arrays flat and
contiguous, and nothing here checks bounds.
"""

# Numba reads an intrinsic's first argument as its typing context, so callers pass one fewer.

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable
from typing import Any

from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

_I32 = ir.IntType(32)


class Vector(types.Type):
    """The Numba type of a fixed number of lanes of one scalar type."""

    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        lane = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(lane, vector.lanes))


def compiled_for(*constants: int, allocates: bool = False) -> Callable[[Any], Any]:
    """Compile a kernel that closes over some constants, and keep it on disk."""

    def decorate(function: Any) -> Any:
        # Numba names machine code after the function, so cached namesakes could be mixed up.
        function.__qualname__ += "".join(f"_{constant}" for constant in constants)
        return njit(cache=True, nogil=True, error_model="numpy", _nrt=allocates)(function)

    return decorate


def _operation(result: Any, arguments: tuple[Any, ...], emit: Callable[..., Any]) -> Any:
    """Package `emit(builder, llvm_result_type, *values)` as Numba wants an intrinsic."""

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        values = [
            context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(signature.args, values, strict=True)
        ]
        value = emit(builder, context.get_value_type(result), *values)
        return context.get_dummy_value() if result is types.none else value

    return result(*arguments), codegen


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def _address(builder: Any, data: Any, index: Any, kind: Any) -> Any:
    return builder.bitcast(builder.gep(data, [index]), kind.as_pointer())


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Read `array[index : index + lanes]`."""

    def emit(builder: Any, kind: Any, data: Any, at: Any, _lanes: Any) -> Any:
        return builder.load(_address(builder, data, at, kind), align=1)

    return _operation(Vector(array.dtype, lanes.literal_value), (array, types.intp, lanes), emit)


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write every lane, starting at `array[index]`."""

    def emit(builder: Any, _kind: Any, data: Any, at: Any, value: Any) -> None:
        builder.store(value, _address(builder, data, at, value.type), align=1)

    if array.dtype != vector.dtype:
        return None
    return _operation(types.none, (array, types.intp, vector), emit)


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Hint that `array[index]` will be read soon. Any index is safe: a hint never faults."""

    def emit(builder: Any, _kind: Any, data: Any, at: Any) -> None:
        address = _address(builder, data, at, ir.IntType(8))
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, _I32(0), _I32(2), _I32(1))

    return _operation(types.none, (array, types.intp), emit)


@intrinsic
def fetch_add(_: Any, array: Any, index: Any, amount: Any) -> Any:
    """Add to `array[index]` atomically, and return what was there before."""

    def emit(builder: Any, _kind: Any, data: Any, at: Any, value: Any) -> Any:
        return builder.atomic_rmw("add", builder.gep(data, [at]), value, "seq_cst")

    return _operation(array.dtype, (array, types.intp, array.dtype), emit)


@intrinsic(prefer_literal=True)
def splat(_: Any, scalar: Any, lanes: Any) -> Any:
    """Repeat a scalar in every lane."""

    def emit(builder: Any, kind: Any, value: Any, _lanes: Any) -> Any:
        first = builder.insert_element(kind(None), value, _I32(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_I32, kind.count)(None))

    return _operation(Vector(scalar, lanes.literal_value), (scalar, lanes), emit)


def pattern(indices: Iterable[int]) -> str:
    """Return lane indices for `shuffle`, as text: Numba keeps a string's value while compiling."""
    return " ".join(map(str, indices))


@intrinsic(prefer_literal=True)
def shuffle(_: Any, vector: Any, indices: Any) -> Any:
    """Pick lanes by a constant `pattern`. The index one past the last lane gives zero."""
    picks = list(map(int, indices.literal_value.split()))

    def emit(builder: Any, _kind: Any, value: Any, _indices: Any) -> Any:
        mask = ir.VectorType(_I32, len(picks))(picks)
        return builder.shuffle_vector(value, value.type(None), mask)

    return _operation(Vector(vector.dtype, len(picks)), (vector, indices), emit)


@intrinsic
def reinterpret(_: Any, vector: Any, dtype: Any) -> Any:
    """Read the same bits as lanes of another type."""
    lane = dtype.instance_type
    result = Vector(lane, vector.lanes * vector.dtype.bitwidth // lane.bitwidth)
    return _operation(result, (vector, dtype), lambda b, kind, value, _: b.bitcast(value, kind))


@intrinsic
def to_float(_: Any, vector: Any) -> Any:
    """Convert unsigned lanes to float32."""
    result = Vector(types.float32, vector.lanes)
    return _operation(result, (vector,), lambda b, kind, value: b.uitofp(value, kind))


@intrinsic
def to_bytes(_: Any, vector: Any) -> Any:
    """Round float32 lanes to uint8, clipping them to 0..255. NaN gives 0."""

    def emit(builder: Any, kind: Any, value: Any) -> Any:
        low, high, half = (value.type([bound] * kind.count) for bound in (0.0, 255.0, 0.5))
        value = builder.fadd(value, half)
        value = builder.select(builder.fcmp_ordered(">", value, low), value, low)
        value = builder.select(builder.fcmp_ordered("<", value, high), value, high)
        return builder.trunc(builder.fptosi(value, ir.VectorType(_I32, kind.count)), kind)

    return _operation(Vector(types.uint8, vector.lanes), (vector,), emit)


@intrinsic
def multiply_high(_: Any, left: Any, right: Any) -> Any:
    """Multiply uint16 lanes and keep the upper 16 bits: a product of fractions."""

    def emit(builder: Any, kind: Any, a: Any, b: Any) -> Any:
        wide = ir.VectorType(_I32, kind.count)
        product = builder.mul(builder.zext(a, wide), builder.zext(b, wide))
        return builder.trunc(builder.lshr(product, wide([16] * kind.count)), kind)

    return _operation(left, (left, right), emit)


@intrinsic
def subtract_to_zero(_: Any, left: Any, right: Any) -> Any:
    """Subtract unsigned lanes, stopping at zero."""

    def emit(builder: Any, kind: Any, a: Any, b: Any) -> Any:
        return _call(builder, f"llvm.usub.sat.v{kind.count}i{left.dtype.bitwidth}", kind, a, b)

    return _operation(left, (left, right), emit)


@intrinsic
def minimum(_: Any, left: Any, right: Any) -> Any:
    """Take the smaller of each pair of float32 lanes."""

    def emit(builder: Any, _kind: Any, a: Any, b: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", a, b), a, b)

    return _operation(left, (left, right), emit)


def _define_operator(function: Callable[..., Any], integer: str = "", real: str = "") -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        def emit(builder: Any, _kind: Any, a: Any, b: Any) -> Any:
            if isinstance(left.dtype, types.Float):
                return getattr(builder, real)(a, b, flags=("contract",))
            return getattr(builder, integer)(a, b)

        return _operation(left, (left, right), emit)

    @overload(function)
    def _(left: Any, right: Any) -> Any:
        def implementation(left: Any, right: Any) -> Any:
            return apply(left, right)

        return implementation if isinstance(left, Vector) and left == right else None


_define_operator(operator.add, "add", "fadd")
_define_operator(operator.iadd, "add", "fadd")
_define_operator(operator.mul, "mul", "fmul")
_define_operator(operator.truediv, real="fdiv")
_define_operator(operator.and_, "and_")
_define_operator(operator.lshift, "shl")
_define_operator(operator.rshift, "lshr")
