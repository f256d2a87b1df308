"""Decoding a transducer: walking a lattice whose labels are not known in advance."""

import math
from typing import ClassVar, NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from ...decoding.beams import Beam, best, floor, require_positive
from ..corpora.vocabulary import Vocabulary
from ..moves import Move, Moves
from ..networks import Joiner, Predictor
from .hypotheses import Hypothesis, hypotheses

# The longest digit and its space are six symbols, and a model may emit them all in one frame.
MAX_SYMBOLS = 10


class TransducerParts(Protocol):
    """What the searches need of a `Transducer`."""

    name: ClassVar[str]
    vocabulary: Vocabulary
    moves: Moves
    predictor: Predictor
    joiner: Joiner

    def encode(self, features: Tensor) -> Tensor: ...


class GreedyStep(NamedTuple):
    """One joiner evaluation, at node (t, u), and the arc taken from there."""

    t: int
    u: int
    log_probs: tuple[float, ...]  # one for each of `model.moves.columns`
    token: int  # a column
    capped: bool  # the model preferred a label, but the cap forced a blank


class GreedyResult(NamedTuple):
    """The one path that greedy search follows."""

    text: str
    labels: tuple[int, ...]
    label_frames: tuple[int, ...]
    log_prob: float  # of this path alone, not of the text
    decode_steps: int  # joiner evaluations: T + U for RNN-T, and fewer if frames are skipped
    trace: tuple[GreedyStep, ...]
    durations: tuple[int, ...]  # the frames that each step of the trace consumes


@torch.no_grad()
def greedy_search(
    model: TransducerParts, features: Tensor, *, max_symbols: int = MAX_SYMBOLS
) -> GreedyResult:
    """Take the likeliest arc out of each node, for features (frames, coefficients).

    The one loop serves RNN-T, multi-blank and TDT, which differ only in how far an arc goes.
    A model that kept choosing labels of duration 0 would never finish, so after `max_symbols`
    of them in one frame a blank is taken regardless.
    """
    _require_transducer("greedy_search", model)
    require_positive(max_symbols=max_symbols)
    encoded = model.encode(features)
    labels: list[int] = []
    trace, path = [], []
    predicted = model.predictor.after([labels])[0]
    t = emitted = 0
    while t < len(encoded):
        log_probs = tuple(model.moves.log_probs(model.joiner(encoded[t], predicted)).tolist())
        move, capped = _choose(model.moves, log_probs, len(encoded) - t, emitted < max_symbols)
        trace.append(GreedyStep(t, len(labels), log_probs, move.token, capped))
        path.append(move)
        if move.label is not None:
            labels.append(move.label)
            predicted = model.predictor.after([labels])[0]
        t += move.duration
        emitted = 0 if move.duration else emitted + 1
    return _summarise(model.vocabulary.decode(labels), trace, path)


def _choose(
    moves: Moves, log_probs: tuple[float, ...], frames_left: int, may_emit: bool
) -> tuple[Move, bool]:
    """The likeliest move that is allowed, and whether the cap ruled out a likelier one."""
    possible = [move for move in moves.table if move.fits(frames_left)]
    ranked = sorted(possible, key=lambda move: move.log_prob(log_probs), reverse=True)
    chosen = next(move for move in ranked if may_emit or move.label is None)
    return chosen, chosen != ranked[0]


def _summarise(text: str, trace: list[GreedyStep], path: list[Move]) -> GreedyResult:
    return GreedyResult(
        text=text,
        labels=tuple(move.label for move in path if move.label is not None),
        label_frames=tuple(step.t for step, move in zip(trace, path) if move.label is not None),
        log_prob=sum(move.log_prob(step.log_probs) for step, move in zip(trace, path)),
        decode_steps=len(trace),
        trace=tuple(trace),
        durations=tuple(move.duration for move in path),
    )


@torch.no_grad()
def beam_search(
    model: TransducerParts, features: Tensor, *, width: int = 4, max_symbols: int = MAX_SYMBOLS
) -> list[Hypothesis]:
    """Up to `width` texts for features (frames, coefficients), likeliest first.

    This is the forward algorithm over many label sequences at once, keeping the best `width` at
    each frame. Paths that spell the same text are added together, and none is counted twice.
    """
    _require_transducer("beam_search", model)
    if type(model.moves) is not Moves:
        raise TypeError(
            f"beam_search crosses one frame at a time, and a {model.name} model skips frames; "
            "use greedy_search"
        )
    require_positive(width=width, max_symbols=max_symbols)
    beam: Beam = {(): 0.0}
    for frame in model.encode(features):
        beam = _cross_frame(model, frame, beam, width=width, max_symbols=max_symbols)
    return hypotheses(beam, model.vocabulary)


def _cross_frame(
    model: TransducerParts, frame: Tensor, beam: Beam, *, width: int, max_symbols: int
) -> Beam:
    """Extend each prefix by up to `max_symbols` labels and then the blank that leaves the frame."""
    blank = model.vocabulary.blank
    crossed: Beam = {}
    for _ in range(max_symbols + 1):
        prefixes = list(beam)
        log_probs = model.joiner(frame, model.predictor.after(prefixes)).log_softmax(dim=-1)
        scores = np.array(list(beam.values()))[:, None] + log_probs.cpu().numpy()  # (prefixes, V)
        for prefix, score in zip(prefixes, scores[:, blank]):
            crossed[prefix] = float(np.logaddexp(crossed.get(prefix, -math.inf), score))
        scores[:, blank] = -math.inf
        # More arcs only lower a score, so drop whatever already trails a full beam.
        survivors = np.argwhere(scores > floor(crossed, width)).tolist()
        beam = best({(*prefixes[i], label): scores[i, label] for i, label in survivors}, width)
        if not beam:
            break
    return best(crossed, width)


def _require_transducer(search: str, model: TransducerParts) -> None:
    if not hasattr(model, "joiner"):
        raise TypeError(
            f"{search} needs a transducer, not a {model.name} model; "
            f"for CTC, use ctc_{search}(model.log_probs(features), model.vocabulary)"
        )
