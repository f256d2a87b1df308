"""A vector of sixteen numbers, for Numba, written in LLVM.

Numba vectorises a loop only when it is long, simple and free of `exp`. Rows of 29 classes and
short diagonals are none of these, so the kernels say outright which work goes in vectors.
LLVM maps these vectors onto whatever the processor has. Arithmetic and comparisons work lane by
lane, and a scalar operand is repeated. There is no fast-math: -inf and NaN keep their meaning.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 16
"""Two AVX2 registers of float32: one can work while the other waits for a result."""
_I32, _I64 = ir.IntType(32), ir.IntType(64)


class Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        lane = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(lane, LANES))


def _repeat(builder: Any, scalar: Any) -> Any:
    blank = ir.VectorType(scalar.type, LANES)(ir.Undefined)
    first = builder.insert_element(blank, scalar, _I32(0))
    return builder.shuffle_vector(first, blank, ir.VectorType(_I32, LANES)(None))


def _as_vector(context: Any, builder: Any, value: Any, kind: Any, dtype: Any) -> Any:
    if isinstance(kind, Vector):
        return value
    return _repeat(builder, context.cast(builder, value, kind, dtype))


def _common(*kinds: Any) -> Vector | None:
    """The one vector type among the operands, if the others are plain numbers."""
    vectors = {kind for kind in kinds if not isinstance(kind, types.Number)}
    only = vectors.pop() if len(vectors) == 1 else None
    return only if isinstance(only, Vector) else None


def _call(builder: Any, name: str, result: Any, *args: Any, **flags: Any) -> Any:
    signature = ir.FunctionType(result, [arg.type for arg in args])
    function = cgutils.get_or_insert_function(builder.module, signature, name)
    return builder.call(function, args, **flags)


def _suffix(vector: Vector) -> str:
    return f"v{LANES}f{vector.dtype.bitwidth}"


def _define(operation: Any, emit: Callable[..., Any], result: Vector | None = None) -> None:
    @type_callable(operation)
    def typing(context: Any) -> Any:
        return lambda a, b: _common(a, b) and (result or _common(a, b))

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        dtype = _common(*signature.args).dtype  # type: ignore[union-attr]
        pairs = zip(args, signature.args)
        return emit(builder, *(_as_vector(context, builder, *pair, dtype) for pair in pairs))

    for kinds in [(Vector, Vector), (Vector, types.Number), (types.Number, Vector)]:
        lower_builtin(operation, *kinds)(lower)


_FUSE = ("contract",)  # lets a * b + c become one instruction
for _add in (operator.add, operator.iadd):
    _define(_add, lambda builder, a, b: builder.fadd(a, b, flags=_FUSE))
_define(operator.sub, lambda builder, a, b: builder.fsub(a, b, flags=_FUSE))
_define(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=_FUSE))
_define(operator.truediv, lambda builder, a, b: builder.fdiv(a, b))
_define(operator.lt, lambda builder, a, b: builder.fcmp_ordered("<", a, b), Vector(types.boolean))
_define(operator.eq, lambda builder, a, b: builder.fcmp_ordered("==", a, b), Vector(types.boolean))


@intrinsic
def where(typing: Any, mask: Any, a: Any, b: Any) -> Any:
    """a in the lanes where mask holds, and b in the others."""
    vector: Any = _common(a, b)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = zip(args[1:], (a, b))
        choices = (_as_vector(context, builder, *pair, vector.dtype) for pair in pairs)
        return builder.select(args[0], *choices)

    return vector(mask, a, b), emit


@intrinsic
def full(typing: Any, like: Any, value: Any) -> Any:
    """`value` in every lane, with the dtype of an array or vector."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _as_vector(context, builder, args[1], value, like.dtype)

    return Vector(like.dtype)(like, value), emit


@intrinsic
def convert(typing: Any, vector: Any, like: Any) -> Any:
    """The vector in the dtype of an array or another vector."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        resize = builder.fpext if like.dtype > vector.dtype else builder.fptrunc
        return resize(args[0], context.get_value_type(signature.return_type))

    return Vector(like.dtype)(vector, like), emit


def _window(context: Any, builder: Any, row: Any, args: Any, lanes: Any) -> tuple[Any, Any, Any]:
    """For row[at : at + LANES]: its address, whether all of it is in the row, and its mask."""
    if row.ndim != 1 or row.layout != "C":
        raise TypeError(f"vectors need a contiguous row, not {row}")
    array, at = context.make_array(row)(context, builder, args[0]), args[1]
    size = builder.extract_value(array.shape, 0)
    address = builder.bitcast(builder.gep(array.data, [at]), lanes.as_pointer())
    fits = builder.icmp_signed("<=", builder.add(at, _I64(LANES)), size)
    whole = builder.and_(builder.icmp_signed(">=", at, _I64(0)), fits)

    def mask() -> Any:
        # Counted in lanes as wide as the data's. Unsigned, a negative index is too large as well.
        integer = ir.IntType(row.dtype.bitwidth)
        first, stop = (_repeat(builder, builder.trunc(value, integer)) for value in (at, size))
        return builder.icmp_unsigned("<", builder.add(first, first.type(list(range(LANES)))), stop)

    return address, whole, mask


@intrinsic
def load(typing: Any, row: Any, at: Any, fill: Any) -> Any:
    """row[at : at + LANES], with `fill` in the lanes that fall off either end."""
    vector = Vector(row.dtype)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = context.get_value_type(vector)
        address, whole, mask = _window(context, builder, row, args, lanes)
        result = cgutils.alloca_once(builder, lanes)
        with builder.if_else(whole, likely=True) as (inside, at_edge):
            with inside:
                builder.store(builder.load(address, align=1), result)
            with at_edge:
                others = _as_vector(context, builder, args[2], fill, row.dtype)
                name = f"llvm.masked.load.{_suffix(vector)}.p0"
                builder.store(_call(builder, name, lanes, address, _I32(1), mask(), others), result)
        return builder.load(result)

    return vector(row, types.int64, fill), emit


@intrinsic
def store(typing: Any, row: Any, at: Any, vector: Any) -> Any:
    """row[at : at + LANES] = vector, dropping the lanes that fall off either end."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address, whole, mask = _window(context, builder, row, args, args[2].type)
        with builder.if_else(whole, likely=True) as (inside, at_edge):
            with inside:
                builder.store(args[2], address, align=1)
            with at_edge:
                name = f"llvm.masked.store.{_suffix(vector)}.p0"
                _call(builder, name, ir.VoidType(), args[2], address, _I32(1), mask())

    return types.void(row, types.int64, Vector(row.dtype)), emit


@intrinsic
def load_columns(typing: Any, rows: Any, column: Any, width: Any) -> Any:
    """Four columns, from `column` on, of LANES rows of this width. All of them must exist."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(rows)(context, builder, args[0]).data
        four = ir.VectorType(data.type.pointee, 4)

        def pick(a: Any, b: Any, lanes: Sequence[int]) -> Any:
            return builder.shuffle_vector(a, b, ir.VectorType(_I32, len(lanes))(list(lanes)))

        parts, at = [], builder.gep(data, [args[1]])
        for _ in range(LANES):
            parts.append(builder.load(builder.bitcast(at, four.as_pointer()), align=1))
            at = builder.gep(at, [args[2]])
        # Four vectors hold 4 x 4 squares side by side. Dealing out odd and even lanes twice
        # transposes each square, and never moves a number far, which would be slow.
        eights = [pick(parts[i], parts[i + 4], range(8)) for i in (0, 1, 2, 3, 8, 9, 10, 11)]
        vectors = [pick(eights[i], eights[i + 4], range(LANES)) for i in range(4)]
        evens = [side + lane for side in range(0, LANES, 4) for lane in (0, 2, LANES, LANES + 2)]
        for _ in range(2):
            deals = evens, [lane + 1 for lane in evens]
            vectors = [pick(vectors[i], vectors[i + 1], lanes) for lanes in deals for i in (0, 2)]
        return context.make_tuple(builder, signature.return_type, vectors)

    return types.UniTuple(Vector(rows.dtype), 4)(rows, types.int64, types.int64), emit


@intrinsic
def stretch(typing: Any, array: Any, first: Any, size: Any) -> Any:
    """array.ravel()[first : first + size], without the checks that cost as much as a short row."""
    if array.layout != "C":
        raise TypeError(f"expected a contiguous array, not {array}")
    row = array.copy(ndim=1)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        whole = context.make_array(array)(context, builder, args[0])
        view = context.make_array(row)(context, builder)
        data, itemsize = builder.gep(whole.data, [args[1]]), whole.itemsize
        context.populate_array(
            view, data=data, shape=[args[2]], strides=[itemsize], itemsize=itemsize, meminfo=None
        )
        return view._getvalue()

    return row(array, types.int64, types.int64), emit


@intrinsic
def prefetch(typing: Any, row: Any, at: Any) -> Any:
    """Start fetching row[at] into the cache. Any address is safe, inside the row or not."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        data = context.make_array(row)(context, builder, args[0]).data
        address = builder.bitcast(builder.gep(data, [args[1]]), cgutils.voidptr_t)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, _I32(0), _I32(3), _I32(1))

    return types.void(row, types.int64), emit


def _across_lanes(join: Callable[..., Any]) -> Any:
    """A reduction that folds the vector in half until one lane is left."""

    @intrinsic
    def reduction(typing: Any, vector: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            value, half = args[0], LANES // 2
            while half:
                swap = ir.VectorType(_I32, LANES)([lane ^ half for lane in range(LANES)])
                value = join(builder, value, builder.shuffle_vector(value, value, swap))
                half //= 2
            return builder.extract_element(value, _I32(0))

        return vector.dtype(vector), emit

    return reduction


lane_sum = _across_lanes(lambda builder, a, b: builder.fadd(a, b))
lane_max = _across_lanes(
    lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b)
)


@intrinsic
def count(typing: Any, mask: Any) -> Any:
    """In how many lanes the mask holds."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.zext(builder.ctpop(builder.bitcast(args[0], ir.IntType(LANES))), _I64)

    return types.int64(mask), emit


def _shift_bits(left: bool) -> Any:
    """Moves a float's bits by the width of its mantissa: into its exponent field, or out of it."""

    @intrinsic
    def shift(typing: Any, vector: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            width = vector.dtype.bitwidth
            integers = ir.VectorType(ir.IntType(width), LANES)
            by = integers([23 if width == 32 else 52] * LANES)
            bits = builder.bitcast(args[0], integers)
            if left:
                return builder.bitcast(builder.shl(bits, by), args[0].type)
            field = builder.trunc(builder.lshr(bits, by), ir.VectorType(_I32, LANES))
            return builder.sitofp(field, args[0].type)

        return vector(vector), emit

    return shift


low_bits_to_exponent = _shift_bits(left=True)
exponent_field = _shift_bits(left=False)


@intrinsic
def by_precision(typing: Any, like: Any, single: Any, double: Any) -> Any:
    """`single` for a float32 vector and `double` for a float64 one, chosen at compile time."""
    which = 1 if like.dtype == types.float32 else 2

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return args[which]

    return (like, single, double)[which](like, single, double), emit
