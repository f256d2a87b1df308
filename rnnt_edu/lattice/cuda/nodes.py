"""From a row of logits to the nodes that it scores, and from their arcs to the fronts."""

from typing import Any, NamedTuple

from .. import scalars
from ..plan import Plan
from .primitives import device_function, int32, uint32

Array = Any
cell, nodes_in_frame = device_function(scalars.cell), device_function(scalars.nodes_in_frame)
arc_bias = device_function(scalars.arc_bias)
rows_that_land = device_function(scalars.rows_that_land)


class Nodes(NamedTuple):
    """The nodes of one frame that a row of logits scores: one, or all, or none for padding."""

    row: Any
    b: Any
    t: Any
    lowest: Any
    arcs: Any
    """How many arcs leave them."""


@device_function
def divide(whole: int, size: int) -> tuple[int, int]:
    """`divmod` in 32 bits. A GPU has no instruction for it, and 64 bits need many more steps."""
    quotient = uint32(uint32(whole) // uint32(size))
    return int32(quotient), int32(whole - int32(quotient) * size)


@device_function
def served_by(plan: Plan, listed: Array, i: int, rows_in_frame: int) -> Nodes:
    row = int32(i if listed is None else listed[i])
    frame, r = divide(row, rows_in_frame)
    b, t = divide(frame, plan.start.shape[1])
    nodes = nodes_in_frame(plan, b, t)
    count = nodes if rows_in_frame == 1 else int(r < nodes)
    return Nodes(row, b, t, int32(plan.start[b, t] + r), int32(count * len(plan.steps)))


@device_function
def locate(plan: Plan, nodes: Nodes, arc: int) -> tuple[int, int, int, int]:
    """(u, n, k, j): the row that one of the nodes' arcs leaves, and its place in the fronts."""
    node, k = divide(arc, len(plan.steps))
    n, j = cell(plan, nodes.b, nodes.t, nodes.lowest + node)
    return int32(nodes.lowest + node), int32(n), k, int32(j)


@device_function
def has_arc(plan: Plan, nodes: Nodes, u: int, k: int) -> bool:
    """Whether the arc has a class, and lands on a node. The sweep relies on -inf where not."""
    low, high = rows_that_land(plan, nodes.b, nodes.t, k)
    return (plan.classes[nodes.b][0, k, u] >= 0) & (int32(low) <= u) & (u < int32(high))
