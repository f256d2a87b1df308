"""A transducer's lattice for a long recording, as a chain of small ones.

The whole has T x U nodes, which is billions for an hour. But where greedy search hears what the
transcript says, the best path almost surely goes the same way. So the lattice is cut at such nodes,
in pauses, and only the rectangles between the cuts are scored. The encoder and the predictor still
see everything, so the pieces' best paths join into a path of the whole, with its true score.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein
from torch import Tensor

from ..adapters import PretrainedTDT
from ..described import Described
from ..models.transducer import Transducer
from ..searches.transducer import greedy_batch

PIECE_SECONDS = 10  # a longer piece is cut, if the two texts agree anywhere in it
AGREEMENT = 6  # characters that must match on each side of a cut
MOST_VALUES = 2**26  # a larger piece is cut even where they do not agree


class Node(NamedTuple):
    t: int
    u: int


class Heard(NamedTuple):
    """What greedy search wrote, and when."""

    labels: list[int]
    frames: list[int]


class Guide(NamedTuple):
    """What greedy search says about each of the transcript's U labels."""

    frames: NDArray[np.int64]  # where it wrote that label or one in its place; else interpolated
    trusted: NDArray[np.bool_]  # whether it also wrote the labels on both sides


def describe_pieces(
    model: Transducer, features: Tensor, labels: Sequence[int]
) -> Iterator[tuple[int, Described]]:
    """Each piece's first frame and its lattice, in order."""
    encoded, spellings = model.encode(features), model.vocabulary.spellings
    # Parakeet's predictor must start afresh on each of the parts that its encoder heard apart.
    parts = model.utterances(features) if isinstance(model, PretrainedTDT) else [encoded]
    seams = list(accumulate(map(len, parts[:-1])))
    guide = follow(_listen(model, encoded, seams), labels, spellings, len(encoded))
    word_starts = np.flatnonzero([spellings[v].startswith(" ") for v in labels])
    next_words = guide.frames[word_starts].searchsorted(seams)
    predicted = _predict(model, labels, set(word_starts[next_words[next_words < len(word_starts)]]))
    _, joiner = model.search_parts()
    for start, end in cut(
        guide,
        len(encoded),
        frames=round(PIECE_SECONDS / model.frame_seconds),
        most_nodes=MOST_VALUES // model.node_values,
    ):
        frames = encoded[start.t : end.t]
        rows = [
            joiner(frames, row.expand(len(frames), -1)) for row in predicted[start.u : end.u + 1]
        ]
        lattice, logits = model.moves.describe(torch.stack(rows, dim=1), labels[start.u : end.u])
        if end.t < len(encoded):  # only a blank may end a recording, but any arc may reach a cut
            arcs = tuple(arc._replace(may_end=True) for arc in lattice.arcs)
            lattice = lattice._replace(arcs=arcs)
        yield start.t, Described(lattice, logits)


def follow(heard: Heard, labels: Sequence[int], spellings: Sequence[str], T: int) -> Guide:
    """Match the labels that were heard to the transcript's, by edit distance."""
    U = len(labels)
    margin = math.ceil(AGREEMENT * U / max(sum(len(spellings[v]) for v in labels), 1))
    frames, trusted = np.full(U, -1), np.zeros(U, bool)
    for run in Levenshtein.opcodes(heard.labels, labels):
        if run.tag in ("equal", "replace"):
            frames[run.dest_start : run.dest_end] = heard.frames[run.src_start : run.src_end]
        if run.tag == "equal":
            trusted[run.dest_start + margin : max(run.dest_end - margin + 1, 0)] = True
    matched = np.flatnonzero(frames >= 0)
    filled = np.interp(np.arange(U), [-1, *matched, U], [0, *frames[matched], T - 1])
    return Guide(filled.astype(np.int64), trusted)


def cut(guide: Guide, T: int, *, frames: int, most_nodes: int) -> Iterator[tuple[Node, Node]]:
    """The corners of rectangles that lead from (0, 0) to (T, U), found by halving."""
    pauses = np.diff(guide.frames, prepend=0)
    start, ends = Node(0, 0), [Node(T, len(guide.frames))]
    while ends:
        end = ends[-1]
        rows = np.arange(start.u, end.u)
        inside = (start.t < guide.frames[rows]) & (guide.frames[rows] < end.t)
        good = rows[inside & guide.trusted[rows] & (pauses[rows] > 0)]
        length = end.t - start.t
        if length > frames and len(good):
            middle = good[len(good) // 4 : len(good) - len(good) // 4]
            u = int(middle[pauses[middle].argmax()])
            ends.append(Node(int(guide.frames[u]), u))
        elif length > 1 and length * (len(rows) + 1) > most_nodes:
            t = start.t + length // 2
            ends.append(Node(t, start.u + int(np.searchsorted(guide.frames[rows], t))))
        else:
            yield start, end
            start = ends.pop()


def _listen(model: Transducer, encoded: Tensor, seams: list[int]) -> Heard:
    results = greedy_batch(model, encoded.tensor_split(seams))
    return Heard(
        [label for result in results for label in result.labels],
        [seam + t for seam, result in zip([0, *seams], results) for t in result.label_frames],
    )


def _predict(model: Transducer, labels: Sequence[int], afresh: set[int]) -> Tensor:
    """(U+1, D) the predictor's output after each prefix. It forgets all at the rows `afresh`."""
    predictor, _ = model.search_parts()
    column = {move.label: move.token for move in model.moves.table}
    columns = torch.tensor([model.moves.blank, *(column[v] for v in labels)], device=model.device)
    row, state = predictor(columns[:1], None)
    predicted = row.repeat(len(columns), 1)
    for u in range(1, len(columns)):
        step = (columns[:1], None) if u in afresh else (columns[u : u + 1], state)
        predicted[u : u + 1], state = predictor(*step)
    return predicted
