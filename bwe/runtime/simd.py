"""Sixteen float32 lanes as one numba value, for the inner loops that dominate the run time.

numba neither vectorises `exp` nor keeps running sums in registers across a loop nest; with these it does both.
LLVM maps the lanes onto whatever the processor has (AVX-512, AVX2, NEON). Nothing here checks bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from bwe.runtime.jit import compile_kernel

# Its type hints describe the definition, which has a first parameter that callers do not give.
intrinsic: Any = extending.intrinsic

LANES = 16
_FLOAT_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INT_VECTOR = ir.VectorType(ir.IntType(32), LANES)


class _VectorType(types.Type):
    pass


_VECTOR_TYPE = _VectorType("float32x16")
register_model(_VectorType)(lambda manager, value_type: models.PrimitiveModel(manager, value_type, _FLOAT_VECTOR))


def round_up_count(count: int, multiple: int = LANES) -> int:
    return -(-count // multiple) * multiple


@compile_kernel
def create_aligned_zeros(row_count: int, column_count: int) -> np.ndarray:
    """A float32 matrix that starts on a cache line: loads that straddle two lines take twice as long."""
    buffer = np.zeros(row_count * column_count + LANES, np.float32)
    offset = (LANES - np.int64(buffer.ctypes.data) // 4 % LANES) % LANES
    return buffer[offset : offset + row_count * column_count].reshape(row_count, column_count)


def _emit_address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    value_type = signature.args[0]
    array = context.make_array(value_type)(context, builder, arguments[0])
    indices = [context.cast(builder, arguments[n], signature.args[n], types.intp) for n in (1, 2)]
    return builder.bitcast(
        cgutils.get_item_pointer(context, builder, value_type, array, indices), _FLOAT_VECTOR.as_pointer()
    )


def _is_float32_matrix(value_type: Any) -> bool:
    return (value_type.dtype, value_type.ndim, value_type.layout) == (types.float32, 2, "C")


@intrinsic
def load_vector(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """matrix[row, column : column + LANES]"""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_emit_address(context, builder, signature, arguments), typ=_FLOAT_VECTOR, align=4)

    return (_VECTOR_TYPE(matrix, row, column), generate_code) if _is_float32_matrix(matrix) else None


@intrinsic
def store_vector(_: Any, matrix: Any, row: Any, column: Any, value: Any) -> Any:
    """matrix[row, column : column + LANES] = value"""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[3], _emit_address(context, builder, signature, arguments), align=4)

    return (types.void(matrix, row, column, value), generate_code) if _is_float32_matrix(matrix) else None


@intrinsic
def broadcast_scalar(_: Any, number: Any) -> Any:
    """The number in every lane."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = context.cast(builder, arguments[0], number, types.float32)
        first = builder.insert_element(_FLOAT_VECTOR(ir.Undefined), value, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, _INT_VECTOR(None))

    return _VECTOR_TYPE(number), generate_code


def _overload_function(
    function: Callable[..., Any], emit_instructions: Callable[..., Any], arity: int = 2, result: Any = _VECTOR_TYPE
) -> Any:
    """Make `function`, called on vectors inside a kernel, emit `emit_instructions(builder, *values)`."""

    def infer_result_type(*argument_types: Any) -> Any:
        return result if all(value_type == _VECTOR_TYPE for value_type in argument_types) else None

    typers = {1: lambda first: infer_result_type(first), 2: lambda first, second: infer_result_type(first, second)}
    type_callable(function)(lambda _: typers[arity])  # type: ignore[type-var]
    lower_builtin(function, *[_VECTOR_TYPE] * arity)(lambda _, builder, __, values: emit_instructions(builder, *values))
    return function


def _define_operation(emit_instructions: Callable[..., Any], arity: int = 1, result: Any = _VECTOR_TYPE) -> Any:
    def raise_outside_kernel(*_: Any) -> None:
        raise TypeError("vector operations exist only inside kernels")

    return _overload_function(raise_outside_kernel, emit_instructions, arity, result)


def _call_llvm_intrinsic(builder: Any, name: str, result: Any, *values: Any, flags: tuple[str, ...] = ()) -> Any:
    function_type = ir.FunctionType(result, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, function_type, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, values, fastmath=flags)


def _broadcast_int(number: int) -> Any:
    return _INT_VECTOR([number] * LANES)


for _operators, _instruction in (
    ((operator.add, operator.iadd), "fadd"),
    ((operator.sub, operator.isub), "fsub"),
    ((operator.mul, operator.imul), "fmul"),
    ((operator.truediv,), "fdiv"),
):
    for _operator in _operators:
        _overload_function(
            _operator, lambda builder, x, y, name=_instruction: getattr(builder, name)(x, y, flags=("contract",))
        )

select_max = _define_operation(lambda builder, x, y: builder.select(builder.fcmp_ordered(">", x, y), x, y), 2)
select_min = _define_operation(lambda builder, x, y: builder.select(builder.fcmp_ordered("<", x, y), x, y), 2)
reduce_max = _define_operation(
    lambda builder, x: _call_llvm_intrinsic(builder, "vector.reduce.fmax", ir.FloatType(), x, flags=("nnan",)),
    1,
    types.float32,
)
reduce_sum = _define_operation(
    lambda builder, x: _call_llvm_intrinsic(
        builder, "vector.reduce.fadd", ir.FloatType(), ir.FloatType()(0), x, flags=("reassoc",)
    ),
    1,
    types.float32,
)
_round_to_integer = _define_operation(lambda builder, x: _call_llvm_intrinsic(builder, "rint", _FLOAT_VECTOR, x))
_power_of_two = _define_operation(
    lambda builder, n: builder.bitcast(
        builder.shl(builder.add(builder.fptosi(n, _INT_VECTOR), _broadcast_int(127)), _broadcast_int(23)), _FLOAT_VECTOR
    )
)
_extract_exponent = _define_operation(
    lambda builder, x: builder.sitofp(
        builder.sub(builder.lshr(builder.bitcast(x, _INT_VECTOR), _broadcast_int(23)), _broadcast_int(127)),
        _FLOAT_VECTOR,
    )
)


@compile_kernel
def compute_exp(x: Any) -> Any:
    """e^x for x <= 0, to 4e-6. It is clamped at e^-40, so that products never become (slow) subnormals."""
    x = select_max(x, broadcast_scalar(-40.0))
    n = _round_to_integer(x * broadcast_scalar(1.442695041))
    r = x - n * broadcast_scalar(0.6931471806)
    series = broadcast_scalar(1 / 6) + r * (broadcast_scalar(1 / 24) + r * broadcast_scalar(1 / 120))
    return (
        broadcast_scalar(1.0) + r * (broadcast_scalar(1.0) + r * (broadcast_scalar(0.5) + r * series))
    ) * _power_of_two(n)


@compile_kernel
def compute_log(x: Any) -> Any:
    """ln x for x > 0, to 2e-6, by the series for atanh."""
    n = _extract_exponent(x * broadcast_scalar(1.414213562))
    scale = _power_of_two(n)
    r = (x - scale) / (x + scale)
    return n * broadcast_scalar(0.6931471806) + r * (
        broadcast_scalar(2.0) + r * r * (broadcast_scalar(2 / 3) + r * r * broadcast_scalar(2 / 5))
    )
