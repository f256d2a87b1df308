"""`View`, the array that the package's kernels get: an address and a shape, and nothing else.

Numba's own array takes seven launch parameters or more, and about ten instructions for each index,
since it works in 64 bits and lets an index be negative. A view is contiguous, and takes one.

`view[b, i]` on two axes is a number, found in 32-bit arithmetic. With fewer indices than axes it
is a smaller view, found in 64 bits. So a kernel picks its utterance or row first, and indexes that.
"""

import functools
import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba.cuda import cgutils, types
from numba.cuda.extending import (
    intrinsic,
    make_attribute_wrapper,
    models,
    overload,
    overload_attribute,
    register_model,
)

I32, I64 = ir.IntType(32), ir.IntType(64)


class View(types.Type):
    def __init__(self, dtype: Any, ndim: int) -> None:
        self.dtype, self.ndim = dtype, ndim
        super().__init__(f"View({dtype}, {ndim})")


@register_model(View)
class _Layout(models.StructModel):
    def __init__(self, manager: Any, view: View) -> None:
        shape = types.UniTuple(types.int32, view.ndim)
        super().__init__(manager, view, [("data", types.CPointer(view.dtype)), ("shape", shape)])


make_attribute_wrapper(View, "data", "data")
make_attribute_wrapper(View, "shape", "shape")


def assembly(builder: Any, text: str, registers: str, result: Any, *args: Any) -> Any:
    """One line of PTX. If it gives no result, it is there for its effect and must be kept."""
    kept = result == ir.VoidType()
    line = ir.InlineAsm(ir.FunctionType(result, [x.type for x in args]), text, registers, kept)
    return builder.call(line, args, attrs=() if kept else ("readnone", "nounwind"))


def start_at(builder: Any, data: Any, offset: Any) -> Any:
    """data + offset, as an address that LLVM will not take apart and add up again at each use."""
    address = builder.ptrtoint(builder.gep(data, [offset]), I64)
    address = assembly(builder, "cvta.to.global.u64 $0, $1;", "=l,l", I64, address)
    return builder.addrspacecast(
        builder.inttoptr(address, data.type.pointee.as_pointer(1)), data.type
    )


@intrinsic
def _select(typing: Any, view: View, index: Any) -> Any:
    """The view of what is left after the indices. With no axis left, it points at one number."""
    kinds = list(index) if isinstance(index, types.BaseTuple) else [index]
    result = View(view.dtype, view.ndim - len(kinds))

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        whole = cgutils.create_struct_proxy(view)(context, builder, args[0])
        shape = cgutils.unpack_tuple(builder, whole.shape)
        if len(kinds) == 1:  # left as it is, so that the 1 of view[i + 1] costs nothing
            offset = context.cast(builder, args[1], index, types.int64)
        else:
            offset = I32(0)
            for size, value, kind in zip(shape, cgutils.unpack_tuple(builder, args[1]), kinds):
                position = context.cast(builder, value, kind, types.int32)
                offset = builder.add(builder.mul(offset, size), position)
            offset = builder.sext(offset, I64)
        part, rest = cgutils.create_struct_proxy(result)(context, builder), shape[len(kinds) :]
        if rest:
            stride = builder.sext(functools.reduce(builder.mul, rest), I64)
            part.data = start_at(builder, whole.data, builder.mul(offset, stride))
            part.shape = cgutils.pack_array(builder, rest)
        else:
            part.data = builder.gep(whole.data, [offset])
        return part._getvalue()

    return result(view, index), emit


@overload(operator.getitem, strict=False)
def _get(view: Any, index: Any) -> Any:
    if not isinstance(view, View):
        return None
    if view.ndim > getattr(index, "count", 1):
        return lambda view, index: _select(view, index)
    return lambda view, index: _select(view, index).data[0]


@overload(operator.setitem, strict=False)
def _set(view: Any, index: Any, value: Any) -> Any:
    def store(view: Any, index: Any, value: Any) -> None:
        _select(view, index).data[0] = value

    return store if isinstance(view, View) else None


@overload_attribute(View, "dtype", strict=False)
def _dtype(view: Any) -> Any:
    dtype = np.dtype(view.dtype.name)
    return lambda view: dtype


@overload(len, strict=False)
def _length(view: Any) -> Any:
    return (lambda view: view.shape[0]) if isinstance(view, View) else None
