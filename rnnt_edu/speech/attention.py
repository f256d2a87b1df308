"""An attention decoder: one Transformer layer that writes a label at a time, with no lattice."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class Attended(NamedTuple):
    """Row u predicts what follows the first u labels."""

    logits: Tensor  # (..., U+1, V)
    attention: Tensor  # (..., U+1, T) where each row looked, averaged over the heads


class Reading(NamedTuple):
    """The keys and values that a search has computed already. Each is (2, N, heads, length, -)."""

    frames: Tensor  # of one utterance, so N is 1
    labels: Tensor  # of N texts of one length

    def of(self, texts: list[int]) -> "Reading":
        return self._replace(labels=self.labels[:, texts])


class AttentionDecoder(nn.Module):
    """Encoded frames and the labels so far -> logits for the next label, or for `eos`."""

    def __init__(
        self, encoder_width: int, *, width: int, heads: int, classes: int, eos: int
    ) -> None:
        super().__init__()
        self.eos = eos
        self.from_encoder = nn.Linear(encoder_width, width)
        self.embedding = nn.Embedding(classes, width)
        self.look_back = nn.MultiheadAttention(width, heads, batch_first=True)
        self.listen = nn.MultiheadAttention(width, heads, batch_first=True)
        self.feed_forward = nn.Sequential(
            nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
        )
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(3))
        self.output = nn.Linear(width, classes)

    def forward(self, encoded: Tensor, lengths: Tensor, labels: Tensor) -> Attended:
        """`encoded` is (B, T, encoder_width), `lengths` is (B,) and `labels` is (B, U)."""
        frames = _add_positions(self.from_encoder(encoded))
        # `eos` also stands for the start, so that row 0 has an input.
        x = _add_positions(self.embedding(F.pad(labels, (1, 0), value=self.eos)))
        u, t = (torch.arange(each.shape[1], device=x.device) for each in (x, frames))
        is_future, is_padding = u > u[:, None], t >= lengths[:, None]

        recalled, _ = self.look_back(x, x, x, attn_mask=is_future, need_weights=False)
        x = self.norms[0](x + recalled)
        heard, attention = self.listen(x, frames, frames, key_padding_mask=is_padding)
        return Attended(self._logits(x + heard), attention)

    def _logits(self, x: Tensor) -> Tensor:
        x = self.norms[1](x)
        return self.output(self.norms[2](x + self.feed_forward(x)))

    def start(self, encoded: Tensor) -> Reading:
        """One text, not yet begun, for one utterance's frames (T, encoder_width)."""
        frames = _project(self.listen, _add_positions(self.from_encoder(encoded)[None]))[1:]
        return Reading(frames.contiguous(), frames[:, :, :, :0])

    def step(self, reading: Reading, labels: Tensor) -> tuple[Tensor, Reading]:
        """The next row of `forward`'s logits (N, V), given each text's newest label (N,).

        The first label is `eos`. Earlier rows are not computed again, so a search's cost for a
        label grows with T + U, and not with T times U.
        """
        x = _add_positions(self.embedding(labels)[:, None], first=reading.labels.shape[3])
        projected = _project(self.look_back, x)
        reading = reading._replace(labels=torch.cat([reading.labels, projected[1:]], dim=3))
        x = self.norms[0](x + _attend(self.look_back, projected[0], reading.labels))
        x = x.transpose(0, 1)  # all the texts ask about the same frames
        heard = _attend(self.listen, _project(self.listen, x)[0], reading.frames)
        return self._logits(x + heard)[0], reading

    def read(self, encoded: Tensor, texts: Sequence[Sequence[int]]) -> Attended:
        """Run N label sequences of one length against one utterance's frames (T, encoder_width)."""
        labels = torch.tensor(texts, dtype=torch.int64, device=encoded.device)
        lengths = labels.new_full((len(labels),), len(encoded))
        return self(encoded.expand(len(labels), -1, -1), lengths, labels)


def _project(layer: nn.MultiheadAttention, x: Tensor) -> Tensor:
    """x (B, N, width) -> the layer's queries, keys and values (3, B, heads, N, width / heads)."""
    projected = F.linear(x, layer.in_proj_weight, layer.in_proj_bias)
    return projected.unflatten(2, (3, layer.num_heads, -1)).permute(2, 0, 3, 1, 4)


def _attend(layer: nn.MultiheadAttention, queries: Tensor, keys_and_values: Tensor) -> Tensor:
    mixed = F.scaled_dot_product_attention(queries, keys_and_values[0], keys_and_values[1])
    return layer.out_proj(mixed.transpose(1, 2).flatten(2))


def _add_positions(x: Tensor, first: int = 0) -> Tensor:
    """Attention is blind to order, so mark each row of x (B, N, width) with sinusoids."""
    _, N, width = x.shape
    rates = 100 ** -(torch.arange(0, width, 2, device=x.device) / width)
    angles = torch.arange(first, first + N, device=x.device)[:, None] * rates
    return x + torch.cat([angles.sin(), angles.cos()], dim=-1)[:, :width]
