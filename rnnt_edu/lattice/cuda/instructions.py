"""Each of `primitives.py`'s names on a GPU. Most are instructions that Numba has no word for."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import cuda
from numba.cuda import cgutils, types
from numba.cuda.extending import intrinsic

from .strides import stride as stride
from .target import CHUNK_BYTES
from .views import I32, I64, View, assembly, start_at

CHUNK = types.UniTuple(types.uint32, 4)
VECTOR = ir.VectorType(I32, 4)
CHUNK_BITS = 8 * CHUNK_BYTES
LOG2_E = np.float32(math.log2(math.e))

device_function, memory = cuda.jit(device=True, forceinline=True), cuda


@device_function
def _team_mask(size: int) -> int:
    return ((1 << size) - 1) << (cuda.laneid & -size)


@device_function
def sync_team(size: int) -> None:
    cuda.syncwarp(_team_mask(size))


@device_function
def swap(value: float, distance: int, size: int) -> float:
    return cuda.shfl_xor_sync(_team_mask(size), value, distance)


@device_function
def raise_flag(flags: Any, at: int) -> None:
    flags[at] = 1


def _one_instruction(text: str, registers: str, result: Any, argument: Any) -> Any:
    @intrinsic
    def function(typing: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return assembly(builder, text, registers, context.get_value_type(result), args[0])

        return result(argument), emit

    return function


_exp2 = _one_instruction("ex2.approx.ftz.f32 $0, $1;", "=f,f", types.float32, types.float32)
quick_log2 = _one_instruction("lg2.approx.ftz.f32 $0, $1;", "=f,f", types.float32, types.float32)
from_float16 = _one_instruction("cvt.f32.f16 $0, $1;", "=f,h", types.float32, types.int16)
to_float16 = _one_instruction("cvt.rn.f16.f32 $0, $1;", "=h,f", types.int16, types.float32)


@device_function
def quick_exp(x: float) -> float:
    return _exp2(x * LOG2_E)


def _address(context: Any, builder: Any, view: View, value: Any, at: Any) -> Any:
    return builder.gep(cgutils.create_struct_proxy(view)(context, builder, value).data, [at])


@intrinsic
def prefetch(typing: Any, view: View, at: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.ptrtoint(_address(context, builder, view, *args), I64)
        assembly(builder, "prefetch.L1 [$0];", "l", ir.VoidType(), address)

    return types.void(view, types.int32), emit


@intrinsic
def atomic_add(typing: Any, view: View, at: Any, value: Any) -> Any:
    bits = view.dtype.bitwidth
    line = f"red.add.f{bits} [$0], $1;", "l,f" if bits == 32 else "l,d"

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.ptrtoint(_address(context, builder, view, *args[:2]), I64)
        assembly(builder, *line, ir.VoidType(), address, args[2])

    return types.void(view, types.int32, view.dtype), emit


@intrinsic
def from_boundary(typing: Any, table: View, row: Any) -> Any:
    result = types.Tuple([View(table.dtype, 1), types.int32])

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        whole = cgutils.create_struct_proxy(table)(context, builder, args[0])
        width = builder.extract_value(whole.shape, 1)
        first = builder.mul(builder.sext(args[1], I64), builder.sext(width, I64))
        lead = builder.and_(first, I64(CHUNK_BITS // table.dtype.bitwidth - 1))
        numbers = cgutils.create_struct_proxy(result[0])(context, builder)
        numbers.data = start_at(builder, whole.data, builder.sub(first, lead))
        return context.make_tuple(builder, result, [numbers._getvalue(), builder.trunc(lead, I32)])

    return result(table, types.int32), emit


def _as_chunk(builder: Any, vector: Any) -> Any:
    vector = builder.bitcast(vector, VECTOR)
    return cgutils.pack_array(builder, [builder.extract_element(vector, I32(i)) for i in range(4)])


def _as_vector(builder: Any, chunk: Any) -> Any:
    vector = VECTOR(None)
    for i, word in enumerate(cgutils.unpack_tuple(builder, chunk)):
        vector = builder.insert_element(vector, word, I32(i))
    return vector


@intrinsic
def load_chunk(typing: Any, numbers: View, at: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = builder.bitcast(_address(context, builder, numbers, *args), VECTOR.as_pointer())
        return _as_chunk(builder, builder.load(address, align=CHUNK_BYTES))

    return CHUNK(numbers, types.int32), emit


@intrinsic
def store_chunk(typing: Any, numbers: View, at: Any, chunk: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, numbers, *args[:2])
        vector = _as_vector(builder, args[2])
        builder.store(vector, builder.bitcast(address, VECTOR.as_pointer()), align=CHUNK_BYTES)

    return types.void(numbers, types.int32, CHUNK), emit


def _places(context: Any, builder: Any, registers: Any, value: Any) -> tuple[Any, list[Any]]:
    """A chunk's type as whole words, and each number's register, word and shift in that word.

    Left to LLVM, 16-bit numbers go by the stack or in halves.
    """
    bits = registers.dtype.bitwidth
    word = ir.IntType(max(bits, 32))
    data = context.make_array(registers)(context, builder, value).data
    numbers = builder.bitcast(data, ir.IntType(bits).as_pointer())
    places = [
        (builder.gep(numbers, [I32(i)]), I32(i * bits // word.width), word(i * bits % word.width))
        for i in range(CHUNK_BITS // bits)
    ]
    return ir.VectorType(word, CHUNK_BITS // word.width), places


@intrinsic
def pack(typing: Any, registers: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind, places = _places(context, builder, registers, args[0])
        words = kind(None)
        for register, at, shift in places:
            number = builder.shl(builder.zext(builder.load(register), kind.element), shift)
            joined = builder.or_(builder.extract_element(words, at), number)
            words = builder.insert_element(words, joined, at)
        return _as_chunk(builder, words)

    return CHUNK(registers), emit


@intrinsic
def unpack(typing: Any, chunk: Any, registers: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        kind, places = _places(context, builder, registers, args[1])
        words = builder.bitcast(_as_vector(builder, args[0]), kind)
        for register, at, shift in places:
            number = builder.lshr(builder.extract_element(words, at), shift)
            builder.store(builder.trunc(number, ir.IntType(registers.dtype.bitwidth)), register)

    return types.void(CHUNK, registers), emit
