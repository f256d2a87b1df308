"""`stride`, a `range` that counts upwards in 32 bits.

Numba's `range` first divides, in 64 bits, to find its length, and the compiler then unrolls the
loop. In a loop that most threads go round once, that costs more than the body.
"""

from typing import Any

from numba.cuda import cgutils, types
from numba.cuda.core.imputils import RefType, iternext_impl
from numba.cuda.extending import intrinsic, lower_builtin, models, register_model

from .views import I32, assembly


class Stride(types.SimpleIteratorType):
    def __init__(self) -> None:
        super().__init__("Stride", types.int32)


@register_model(Stride)
class _Layout(models.StructModel):
    def __init__(self, manager: Any, kind: Stride) -> None:
        counter = ("next", types.EphemeralPointer(types.int32))
        super().__init__(manager, kind, [counter, ("stop", types.int32), ("step", types.int32)])


@intrinsic
def stride(typing: Any, start: Any, stop: Any, step: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        loop = cgutils.create_struct_proxy(Stride())(context, builder)
        first, loop.stop, loop.step = args
        loop.next = cgutils.alloca_once_value(builder, first)
        return loop._getvalue()

    return Stride()(types.int32, types.int32, types.int32), emit


@lower_builtin("iternext", Stride)
@iternext_impl(RefType.UNTRACKED)
def _advance(context: Any, builder: Any, signature: Any, args: Any, result: Any) -> None:
    loop = cgutils.create_struct_proxy(Stride())(context, builder, args[0])
    value = builder.load(loop.next)
    result.set_valid(builder.icmp_signed("<", value, loop.stop))
    result.yield_(value)
    # The compiler cannot see into the addition, so it cannot count the turns and unroll them.
    builder.store(
        assembly(builder, "add.s32 $0, $1, $2;", "=r,r,r", I32, value, loop.step), loop.next
    )
