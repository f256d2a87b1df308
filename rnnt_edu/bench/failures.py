"""Telling a peer's failure, which costs it its place in a row, from one of ours."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from .work import BESIDE, OURS


class PeerError(ValueError):
    def __init__(self, peer: str, reason: str) -> None:
        super().__init__(reason)
        self.peer = peer


def in_one_line(error: BaseException) -> str:
    if isinstance(error, torch.OutOfMemoryError):
        return "it ran out of memory"
    return str(error).strip().partition("\n")[0] or type(error).__name__


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Any error inside is this contender's."""
    try:
        yield
    except Exception as error:
        if name in (OURS, BESIDE):
            raise
        raise PeerError(name, in_one_line(error)) from error
