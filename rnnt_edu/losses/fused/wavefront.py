"""The joiner's hidden layer in torch's operations, on any device."""

import torch
from torch import Tensor

from .hidden import ACTIVATIONS, HiddenLayer
from .scalars import scramble


def fire(layer: HiddenLayer, nodes: Tensor, sums: Tensor) -> Tensor:
    """The activation and then dropout, for sums (..., D) at nodes (...)."""
    hidden, (seed, threshold, gain) = ACTIVATIONS[layer.activation](sums), layer.dropout
    if not threshold:
        return hidden
    channels = torch.arange(sums.shape[-1], device=sums.device)
    return hidden * (scramble(scramble(seed, nodes)[..., None], channels) >= threshold) * gain


def lay_out(*inputs: Tensor) -> list[Tensor]:
    return [x.contiguous() for x in inputs]


def _sources(layer: HiddenLayer, nodes: Tensor) -> tuple[Tensor, Tensor]:
    """The nodes' rows in the two inputs, once their first two axes are flattened."""
    T, R = layer.by_frame.shape[1], layer.by_row.shape[1]
    return nodes // R, nodes // (T * R) * R + nodes % R


def _sums(layer: HiddenLayer, frames: Tensor, rows: Tensor) -> Tensor:
    heard = layer.by_frame.flatten(0, 1).index_select(0, frames)
    return heard.add_(layer.by_row.flatten(0, 1).index_select(0, rows))


def activate(layer: HiddenLayer, nodes: Tensor) -> Tensor:
    return fire(layer, nodes, _sums(layer, *_sources(layer, nodes)))


def spread(layer: HiddenLayer, nodes: Tensor, upstream: Tensor, totals: list[Tensor]) -> None:
    sources = _sources(layer, nodes)
    sums = _sums(layer, *sources).requires_grad_()
    with torch.enable_grad():
        (to_sums,) = torch.autograd.grad(fire(layer, nodes, sums), sums, upstream)
    for total, index in zip(totals, sources):
        total.flatten(0, 1).index_add_(0, index, to_sums.to(total.dtype))
