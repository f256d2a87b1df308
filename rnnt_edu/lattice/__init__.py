"""The engine: sums over the paths of any lattice, and their gradients, at three speeds."""

from .alignment import Alignment, align
from .choosing import choose_device, use_simulator
from .description import NO_ARC, Arc, Band, Lattice
from .engine import PathSum, arc_scores, entropy, lattice_loss, sum_paths
from .faults import KernelFault
from .inspection import Inspection, Path, Step, inspect_logits, inspect_scores

__all__ = [
    "NO_ARC",
    "Alignment",
    "Arc",
    "Band",
    "Inspection",
    "KernelFault",
    "Lattice",
    "Path",
    "PathSum",
    "Step",
    "align",
    "arc_scores",
    "choose_device",
    "entropy",
    "inspect_logits",
    "inspect_scores",
    "lattice_loss",
    "sum_paths",
    "use_simulator",
]
