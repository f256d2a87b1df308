"""Other libraries' searches, with no language model, and with their input made ready untimed."""

import logging
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any, NamedTuple
from unittest.mock import patch

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from .work import find_peer

FIRST_LETTER = 0x4E00
"""pyctcdecode returns text, so each class is spelled as a character of its own, from here on."""


class Search(NamedTuple):
    run: Callable[[], Any]
    labels: Callable[[Any], Sequence[int]]  # from what `run` returns


def pyctcdecode(log_probs: Tensor, blank: int, width: int) -> Search | None:
    """With its default pruning: of classes below -5, and of texts 10 nats behind."""
    logging.getLogger("pyctcdecode").setLevel(logging.ERROR)  # it warns that it has no KenLM
    if not (peer := find_peer("pyctcdecode")):
        return None
    letters = ["" if v == blank else chr(FIRST_LETTER + v) for v in range(log_probs.shape[1])]
    decoder, array = peer.build_ctcdecoder(letters), log_probs.numpy()
    return Search(
        lambda: decoder.decode(array, beam_width=width),
        lambda text: [ord(letter) - FIRST_LETTER for letter in text],
    )


def flashlight(log_probs: Tensor, blank: int, width: int) -> Search | None:
    """Summing paths, with torchaudio's default threshold, and only each frame's best classes."""
    if not (peer := find_peer("flashlight.lib.text.decoder")):
        return None
    log_probs, (T, V) = log_probs.float().contiguous(), log_probs.shape
    options = peer.LexiconFreeDecoderOptions(
        beam_size=width,
        beam_size_token=min(width, V),
        beam_threshold=50.0,
        lm_weight=0.0,
        sil_score=0.0,
        log_add=True,
        criterion_type=peer.CriterionType.CTC,
    )
    decoder = peer.LexiconFreeDecoder(options, peer.ZeroLM(), blank, blank, [])
    return Search(
        lambda: decoder.decode(log_probs.data_ptr(), T, V),
        lambda results: [v for v, _ in groupby(results[0].tokens) if v != blank],
    )


CTC_PEERS = {"pyctcdecode": pyctcdecode, "flashlight-text": flashlight}


@torch.no_grad()
def transformers_loop(model: Any, features: list[Tensor]) -> list[str]:
    """Parakeet's own `generate` on a batch, with its encoder's output supplied."""
    from transformers.models.parakeet.modeling_parakeet import ParakeetEncoderModelOutput

    theirs = model.feature_settings.network.model
    encoded = pad_sequence([model.encode(frames) for frames in features], batch_first=True)
    B, T, _ = encoded.shape
    mask = torch.arange(T) < torch.tensor([len(frames) for frames in features])[:, None]
    supplied = ParakeetEncoderModelOutput(pooler_output=encoded, attention_mask=mask.int())
    with patch.object(theirs, "get_audio_features", lambda **_: supplied):
        found = theirs.generate(input_features=torch.zeros(B, 1, 1), max_new_tokens=10 * T)
    return [model.vocabulary.decode(row) for row in found.sequences.tolist()]
