"""The base of the losses' `nn.Module` forms."""

from collections.abc import Callable
from typing import Any, ClassVar

from torch import nn


class LossModule(nn.Module):
    """Holds the options of a loss function, and passes them on with each batch.

    A subclass spells them out in its constructor, where an editor can show them.
    """

    function: ClassVar[Callable[..., Any]]

    def __init__(self, arguments: dict[str, Any]) -> None:
        super().__init__()
        self.options = {k: v for k, v in arguments.items() if k not in ("self", "__class__")}

    def forward(self, *batch: Any, **named: Any) -> Any:
        return type(self).function(*batch, **self.options | named)

    def extra_repr(self) -> str:
        return ", ".join(f"{name}={value!r}" for name, value in self.options.items())
