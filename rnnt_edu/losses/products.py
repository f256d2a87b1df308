"""A linear layer by the quicker of torch's two libraries for it."""

import torch
import torch.nn.functional as F
from torch import Tensor


def suits_onednn(weight: Tensor) -> bool:
    """Where torch's usual matrix product is MKL's, which on recent AMD cores has half the speed."""
    mkl, onednn = torch.backends.mkl, torch.backends.mkldnn
    has_both = mkl.is_available() and onednn.is_available() and bool(onednn.enabled)
    return has_both and weight.is_cpu and weight.dtype == torch.float32


def linear(x: Tensor, weight: Tensor, bias: Tensor | None, *, recurs: bool) -> Tensor:
    """`F.linear`. oneDNN keeps half a megabyte for each shape, so the shape must recur."""
    if recurs and suits_onednn(weight) and not torch.is_grad_enabled():  # it has no gradient
        return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")
    return F.linear(x, weight, bias)
