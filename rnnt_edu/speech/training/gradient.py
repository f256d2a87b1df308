"""One batch's gradient, worked out in pieces: side by side in processes, and one after another.

Each term of a loss is a mean over labels, and pieces have different numbers of labels. So the mean
of the pieces' losses is not the batch's loss: each piece must be weighted by its share.
"""

import math
from collections.abc import Sequence
from contextlib import nullcontext

import torch
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel

from ..corpora.corpus import Batch, Utterance, collate
from ..models.recogniser import Recogniser
from ..models.sizes import split_by_length
from .processes import rank_and_count


class BatchGradient:
    """Adds a batch's gradient to a model's `.grad`. Every process must pass the same batch."""

    def __init__(self, model: Recogniser, *, piece_values: float = math.inf) -> None:
        self.model, self.piece_values = model, piece_values
        self.rank, self.processes = rank_and_count()
        self.loss: nn.Module = _PieceLoss(model, touch_every_weight=self.processes > 1)
        if self.processes > 1:
            self.loss = DistributedDataParallel(self.loss)  # copies rank 0's weights to the rest

    def __call__(self, utterances: Sequence[Utterance], step: int) -> dict[str, float]:
        """Return the whole batch's loss terms."""
        whole = torch.tensor([len(self.model.vocabulary.encode(u.text)) for u in utterances])
        mine, weight = self._deal(utterances)
        pieces = split_by_length(self.model, mine, self.piece_values)
        rows = []
        for piece in pieces:
            # Gradients pile up here, and are exchanged only once, with the last piece.
            wait = isinstance(self.loss, DistributedDataParallel) and piece is not pieces[-1]
            with self.loss.no_sync() if wait else nullcontext():  # type: ignore[operator]
                batch = collate(piece, self.model.vocabulary).to(self.model.device)
                terms = self.loss(batch, whole, step)
                # DistributedDataParallel averages the processes' gradients, and we want their sum.
                (terms["loss"] * (weight * self.processes)).backward()
            rows.append(torch.stack([term.detach().to(terms["loss"]) for term in terms.values()]))
        totals = weight * torch.stack(rows).sum(dim=0)
        if self.processes > 1:
            distributed.all_reduce(totals)
        return dict(zip(terms, totals.tolist()))

    def _deal(self, utterances: Sequence[Utterance]) -> tuple[Sequence[Utterance], float]:
        """This process's utterances, and their weight."""
        if self.rank >= len(utterances):
            return utterances[:1], 0.0  # it has none, but must still join the exchange
        return utterances[self.rank :: self.processes], 1.0


class _PieceLoss(nn.Module):
    """DistributedDataParallel watches only `forward`, and a recipe's loss is another method."""

    def __init__(self, model: Recogniser, *, touch_every_weight: bool) -> None:
        super().__init__()
        self.model, self.touch_every_weight = model, touch_every_weight

    def forward(self, piece: Batch, whole: Tensor, step: int) -> dict[str, Tensor]:
        terms = self.model.share(self.model.loss(piece, step=step), piece.target_lengths, whole)
        if self.touch_every_weight:
            # The exchange waits for every weight, even one that only a term of weight 0 uses.
            terms["loss"] = terms["loss"] + 0 * sum(p.sum() for p in self.model.parameters())
        return terms
