"""How big a lattice is: whether an utterance fits a model, and how many fit in memory at once."""

from collections.abc import Sequence

from ..corpora.corpus import Utterance
from .recogniser import Recogniser

MAX_VALUES = 2**28  # for one utterance: 1 GiB of float32, before gradients


def check_fits(model: Recogniser, utterance: Utterance) -> None:
    """Raise a `ValueError` if the text is too long for the audio, or the two for memory."""
    T, U = _frames(model, utterance), len(model.vocabulary.encode(utterance.text))
    if (needed := model.frames_needed(utterance.text)) > T:
        raise ValueError(
            f"the text is too long for {model.name}: its {U} labels need {needed} frames of "
            f"{1000 * model.frame_seconds:g} ms, and the audio has {T}"
        )
    if (values := lattice_values(model, [utterance])) > MAX_VALUES:
        raise ValueError(
            f"{T} frames and {U} labels make a lattice of {values:,} values for {model.name}, "
            f"and the limit is {MAX_VALUES:,}; cut the utterance into shorter ones"
        )


def lattice_values(model: Recogniser, utterances: Sequence[Utterance]) -> int:
    """About how many numbers the lattices of these utterances hold, padded as one batch."""
    T = max(_frames(model, utterance) for utterance in utterances)
    U = max(len(model.vocabulary.encode(utterance.text)) for utterance in utterances)
    return len(utterances) * T * (U + 1) * model.node_values


def split_by_length(
    model: Recogniser, utterances: Sequence[Utterance], most_values: float
) -> list[list[Utterance]]:
    """Pieces of similar length, each within `most_values` unless it is a single utterance."""
    if lattice_values(model, utterances) <= most_values:
        return [list(utterances)]
    pieces: list[list[Utterance]] = []
    for utterance in sorted(utterances, key=lambda utterance: len(utterance.features)):
        if pieces and lattice_values(model, [*pieces[-1], utterance]) <= most_values:
            pieces[-1].append(utterance)
        else:
            pieces.append([utterance])
    return pieces


def _frames(model: Recogniser, utterance: Utterance) -> int:
    return -(-len(utterance.features) // model.encoder.stride)
