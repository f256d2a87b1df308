"""Word and character error rates: edits needed, as a fraction of the references' length."""

from collections.abc import Sequence
from typing import NamedTuple

import jiwer
import torch

from ...decoding.checks import require_positive
from ..corpora.corpus import Utterance, collate
from ..models.recogniser import Recogniser
from .batches import decode_all


class ErrorRates(NamedTuple):
    """Fractions, pooled over all utterances. Insertions can take them above 1."""

    wer: float
    cer: float


class Evaluation(NamedTuple):
    """How a model did on a set of utterances."""

    wer: float
    cer: float
    decode_steps: int | None  # joiner evaluations, which only a transducer has
    hypotheses: tuple[str, ...]


def error_rates(references: Sequence[str], hypotheses: Sequence[str]) -> ErrorRates:
    """Compare transcripts pair by pair. The spaces between words count as characters."""
    if isinstance(references, str) or isinstance(hypotheses, str):
        raise TypeError("references and hypotheses must be lists of transcripts, not one string")
    if not references or len(references) != len(hypotheses):
        raise ValueError(
            f"got {len(references)} references and {len(hypotheses)} hypotheses; "
            "expected as many of each, and at least one"
        )
    pairs = list(references), list(hypotheses)
    return ErrorRates(float(jiwer.wer(*pairs)), float(jiwer.cer(*pairs)))


def evaluate(model: Recogniser, utterances: Sequence[Utterance]) -> Evaluation:
    """Decode each utterance with the model's usual search, in batches, and score the results."""
    results = decode_all(model, [utterance.features for utterance in utterances])
    hypotheses = tuple(result.text for result in results)
    wer, cer = error_rates([utterance.text for utterance in utterances], hypotheses)
    steps = [result.decode_steps for result in results if result.decode_steps is not None]
    return Evaluation(wer, cer, sum(steps) if steps else None, hypotheses)


@torch.no_grad()
def evaluate_terms(
    model: Recogniser, utterances: Sequence[Utterance], *, batch_size: int = 16
) -> dict[str, float]:
    """Each term of the model's loss, with "wer" and "cer", all in evaluation mode.

    Terms are for each label, so batches are pooled by their numbers of labels.
    """
    require_positive(batch_size=batch_size)
    totals: dict[str, float] = {}
    was_training = model.training
    try:
        result = evaluate(model.eval(), utterances)
        for first in range(0, len(utterances), batch_size):
            batch = collate(utterances[first : first + batch_size], model.vocabulary)
            divisor = max(int(batch.target_lengths.sum()), 1)
            for name, term in model.loss(batch.to(model.device)).items():
                totals[name] = totals.get(name, 0.0) + term.item() * divisor
    finally:
        model.train(was_training)
    labels = max(sum(len(model.vocabulary.encode(utterance.text)) for utterance in utterances), 1)
    terms = {name: total / labels for name, total in totals.items()}
    return terms | {"wer": result.wer, "cer": result.cer}
