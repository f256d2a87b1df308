"""The rows that are timed on a GPU, and what each of them aims for."""

from collections.abc import Iterator
from typing import NamedTuple

import torch

from ..cases import CASES
from ..report import Row
from ..work import FLOOR, OURS, Setting, Shape


class Timing(NamedTuple):
    loss: str
    shape: Shape
    dtype: torch.dtype = torch.float32
    peer: str = ""
    """The library that we aim to beat, by `SPEEDUP`."""
    near_floor: bool = False
    """Whether we aim to be within `FLOORS` of the memory floor."""
    rate: int = 0
    """The utterances a second that we aim to exceed, on `RATE_CARD`."""
    shortest: tuple[int, int] | None = None

    def __str__(self) -> str:
        return f"{self.loss} at {self.shape} in {str(self.dtype).removeprefix('torch.')}"

    def setting(self, device: torch.device) -> Setting:
        ragged = self.shortest is not None
        return Setting(
            self.shape, device, self.dtype, ragged, backend="cuda", shortest=self.shortest
        )


SPEEDUP, FLOORS, RATE_CARD = 2, 1.4, "H100"
RATE = 4344
"""What the author of Flash RNN-T reports, in a draft, for the lengths of the last two rows."""

_CUDA = torch.device("cuda")
_RNNT, (_FUSED_SMALL, _FUSED) = CASES["rnnt"].shapes(_CUDA), CASES["fused"].shapes(_CUDA)
TIMINGS = [
    *(Timing("rnnt", shape, peer="torchaudio") for shape in _RNNT[:2]),
    *(
        # torchaudio has no bfloat16, so float16 is where 16 bits meet a peer.
        Timing("rnnt", shape, dtype, "" if dtype == torch.bfloat16 else "torchaudio", True)
        for shape in _RNNT[2:]
        for dtype in (torch.float32, torch.float16, torch.bfloat16)
    ),
    *(Timing("ctc", shape, peer="torch") for shape in CASES["ctc"].shapes(_CUDA)),
    Timing("fused", _FUSED_SMALL, torch.float16),
    Timing("fused", _FUSED, torch.float16, rate=RATE, shortest=(227, 40)),
    Timing("fused-peaked", _FUSED, torch.float16, rate=2 * RATE, shortest=(227, 40)),
]


def verdicts(timing: Timing, row: Row, card: str) -> Iterator[str]:
    """For each target: what was measured, what was aimed for, and whether that was met."""
    times = row["milliseconds"]

    def judge(measured: str, target: str, met: bool) -> str:
        return f"{measured} ({target}: {'met' if met else '**missed**'})"

    if timing.near_floor:
        floors = times[OURS] / times[FLOOR]
        yield judge(f"{floors:.2f}x the floor", f"at most {FLOORS}x", floors <= FLOORS)
    if timing.peer in times:
        speedup = times[timing.peer] / times[OURS]
        yield judge(f"{speedup:.2f}x {timing.peer}", f"at least {SPEEDUP}x", speedup >= SPEEDUP)
    elif timing.peer:
        yield f"{timing.peer} was not timed (at least {SPEEDUP}x: not judged)"
    if timing.rate:
        rate = 1e3 * timing.shape.B / times[OURS]
        measured, target = f"{rate:,.0f} utterances/s", f"over {timing.rate:,} on an {RATE_CARD}"
        if RATE_CARD in card:
            yield judge(measured, target, rate > timing.rate)
        else:
            yield f"{measured} ({target}: not judged)"
