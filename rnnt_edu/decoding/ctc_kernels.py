"""One frame of CTC's prefix beam search, in Numba.

Prefixes are the nodes of a tree, so a longer one costs one record and no copy. The beam holds
probabilities, rescaled in each frame so that the best is 1, and so needs no `exp` or `log`.

A prefix that is not yet in the beam can be reached in one way only, from its parent. If that way
is worse than all of a full beam, it is dropped unbuilt. This loses nothing, and skips nearly every
class.
"""

import math
from typing import Any

import numpy as np

from .jit import Array, kernel

NONE = -1
TINY = 1e-290
"""Below this share of the best, a probability would soon lose its digits."""

NODE = np.dtype([(name, np.int32) for name in ("parent", "label", "child", "sibling", "slot")])
"""A prefix, with its first child, its parent's next, and its place in the beam. 0 is empty."""
MARK = np.dtype([("frame", np.int32), ("before", np.int32)])
"""The frame of a label, and the mark of the label before it."""
ENTRY = np.dtype(
    [
        ("in_blank", np.float64),  # the paths that end in a blank
        ("in_label", np.float64),  # and in the last label, which a repeat only prolongs
        ("factor", np.float64),  # what the language model and the bonus made of that label
        ("node", np.int32),  # NONE for a proposal
        ("parent", np.int32),
        ("label", np.int32),
        ("mark", np.int32),
        ("is_fresh", np.int64),  # the label is written in this frame, and `mark` is its parent's
    ]
)
TALLY = np.dtype([("size", np.int64), ("nodes", np.int64), ("marks", np.int64), ("scale", "f8")])
"""How much of the beam, the tree and the marks is in use; and the log of what the beam's 1 is."""


@kernel
def _child(tree: Array, node: int, label: int) -> int:
    child = tree[node].child
    while child != NONE and tree[child].label != label:
        child = tree[child].sibling
    return child


@kernel
def _rank(keys: Array, items: Array, count: int, most: int, key: float, item: int) -> int:
    """Insert an item among the best `most`, which are in order, and return their new count."""
    at = min(count, most - 1)
    if count == most and key <= keys[at]:
        return count
    while at > 0 and keys[at - 1] < key:
        keys[at], items[at] = keys[at - 1], items[at - 1]
        at -= 1
    keys[at], items[at] = key, item
    return min(count + 1, most)


@kernel
def _ready(entry: Any, label: int) -> float:
    """The paths after which `label` is a new one. A repeat needs a blank before it."""
    return entry.in_blank if label == entry.label else entry.in_blank + entry.in_label


@kernel
def propose(
    probs: Array, blank: int, bonus: float,
    beam: Array, pool: Array, tree: Array, marks: Array, tally: Array, keys: Array, items: Array,
) -> int:  # fmt: skip
    """Fill the pool with the beam after the frame `probs` (V,), and then the best new prefixes."""
    size, V, most = tally[0].size, len(probs), len(pool) - len(beam)
    floor = math.inf if size == len(beam) else 0.0
    for i in range(size):
        pool[i] = beam[i]
        old, new = beam[i], pool[i]
        new.in_blank = (old.in_blank + old.in_label) * probs[blank]
        if old.node != 0:
            new.in_label = old.in_label * probs[old.label]
            if tree[old.parent].slot != NONE:
                parent = beam[tree[old.parent].slot]
                arriving = _ready(parent, old.label) * probs[old.label] * old.factor
                if arriving > new.in_blank + new.in_label:
                    new.mark, new.is_fresh = parent.mark, 1
                new.in_label += arriving
        floor = min(floor, new.in_blank + new.in_label)
    count = 0
    for label in range(V):
        prob = probs[label] * bonus
        if prob <= floor or label == blank:
            continue
        for i in range(size):
            if (beam[i].in_blank + beam[i].in_label) * prob <= floor:
                break
            key = _ready(beam[i], label) * prob
            if key > floor:
                child = _child(tree, beam[i].node, label)
                if child == NONE or tree[child].slot == NONE:
                    count = _rank(keys, items, count, most, key, i * V + label)
                    if count == most:
                        floor = keys[most - 1]
    for k in range(count):
        parent, new = beam[items[k] // V], pool[size + k]
        new.in_blank, new.in_label, new.factor = 0.0, keys[k], bonus
        new.node, new.parent, new.label = NONE, parent.node, items[k] % V
        new.mark, new.is_fresh = parent.mark, 1
    return size + count


@kernel
def keep(
    t: int, count: int,
    beam: Array, pool: Array, tree: Array, marks: Array, tally: Array, keys: Array, items: Array,
) -> None:  # fmt: skip
    """Make the best of the pool's first `count` into the beam, in order."""
    used, size = tally[0], 0
    for i in range(used.size):
        tree[beam[i].node].slot = NONE
    for i in range(count):
        size = _rank(keys, items, size, len(beam), pool[i].in_blank + pool[i].in_label, i)
    while size and keys[size - 1] <= TINY * max(keys[0], 1e-10):
        size -= 1
    used.size = size
    if size == 0:
        return
    used.scale += math.log(keys[0])
    rescale = 1 / keys[0]
    for i in range(size):
        beam[i] = pool[items[i]]
        entry = beam[i]
        entry.in_blank *= rescale
        entry.in_label *= rescale
        if entry.node == NONE:  # it may have been in the beam before, and its children may still be
            entry.node = _child(tree, entry.parent, entry.label)
        if entry.node == NONE:
            node, parent = tree[used.nodes], tree[entry.parent]
            node.parent, node.label = entry.parent, entry.label
            node.child, node.sibling = NONE, parent.child
            entry.node = parent.child = used.nodes
            used.nodes += 1
        tree[entry.node].slot = i
        if entry.is_fresh:
            marks[used.marks].frame, marks[used.marks].before = t, entry.mark
            entry.mark, entry.is_fresh = used.marks, 0
            used.marks += 1


@kernel
def cross(
    probs: Array, first: int, blank: int, bonus: float,
    beam: Array, pool: Array, tree: Array, marks: Array, tally: Array, keys: Array, items: Array,
) -> None:  # fmt: skip
    """Cross the frames `probs` (N, V) with no language model. They start at frame `first`."""
    for t in range(len(probs)):
        count = propose(probs[t], blank, bonus, beam, pool, tree, marks, tally, keys, items)
        keep(first + t, count, beam, pool, tree, marks, tally, keys, items)


@kernel
def spell(node: int, mark: int, tree: Array, marks: Array, found: Array) -> int:
    """Write a prefix's labels and their frames at the end of `found` (2, T), and say from where."""
    at = found.shape[1]
    while node != 0:
        at -= 1
        found[0, at], found[1, at] = tree[node].label, marks[mark].frame
        node, mark = tree[node].parent, marks[mark].before
    return at
