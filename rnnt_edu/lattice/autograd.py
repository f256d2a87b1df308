"""What every function with a hand-written gradient needs, to live with the rest of torch."""

import functools
from collections.abc import Callable
from typing import ParamSpec, TypeVar

import torch
from torch import Tensor

P = ParamSpec("P")
R = TypeVar("R")


def eager(function: Callable[P, R]) -> Callable[P, R]:
    """Keep torch's tracers out of a function, without importing the compiler for everyone."""

    @functools.wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> R:
        if torch.compiler.is_compiling():
            return torch.compiler.disable(wrapper)(*args, **kwargs)
        if torch._C._are_functorch_transforms_active():
            raise RuntimeError(
                f"{function.__name__} cannot run inside torch.func's grad, vmap or jvp, whose "
                "tensors have no memory for a kernel to read. Use backward() or "
                'torch.autograd.grad; reduction="none" gives a loss for each utterance'
            )
        return function(*args, **kwargs)

    return wrapper


def refuse_second_derivative() -> None:
    """Call from a hand-written `backward`, whose result autograd cannot differentiate."""
    if torch.is_grad_enabled():
        raise RuntimeError(
            "rnnt_edu's losses have no second derivative: call backward without create_graph=True"
        )


def loss_dtype(values: Tensor) -> torch.dtype:
    return torch.float64 if values.dtype == torch.float64 else torch.float32
