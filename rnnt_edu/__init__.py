"""The losses that train speech recognisers, each from listed paths up to a CUDA kernel."""

from . import examples
from .lattice import Inspection
from .losses.cif import cif
from .losses.cross_entropy import JointCTCCELoss, joint_ctc_ce_loss, smoothed_cross_entropy
from .losses.ctc import CTCLoss, ctc_loss, describe_ctc, inspect_ctc
from .losses.fused import fused_multiblank_loss, fused_rnnt_loss, fused_tdt_loss
from .losses.multiblank import (
    MultiblankLoss,
    describe_multiblank,
    inspect_multiblank,
    multiblank_loss,
)
from .losses.pruned import (
    PrunedLoss,
    cif_band,
    describe_pruned,
    gather_band,
    inspect_pruned,
    prune_band,
    pruned_loss,
)
from .losses.rnnt import RNNTLoss, describe_rnnt, inspect_rnnt, rnnt_loss
from .losses.simple import inspect_simple, simple_loss
from .losses.tdt import TDTLoss, describe_tdt, inspect_tdt, tdt_loss

__all__ = [
    "CTCLoss",
    "Inspection",
    "JointCTCCELoss",
    "MultiblankLoss",
    "PrunedLoss",
    "RNNTLoss",
    "TDTLoss",
    "cif",
    "cif_band",
    "ctc_loss",
    "describe_ctc",
    "describe_multiblank",
    "describe_pruned",
    "describe_rnnt",
    "describe_tdt",
    "examples",
    "fused_multiblank_loss",
    "fused_rnnt_loss",
    "fused_tdt_loss",
    "gather_band",
    "inspect_ctc",
    "inspect_multiblank",
    "inspect_pruned",
    "inspect_rnnt",
    "inspect_simple",
    "inspect_tdt",
    "joint_ctc_ce_loss",
    "multiblank_loss",
    "prune_band",
    "pruned_loss",
    "rnnt_loss",
    "simple_loss",
    "smoothed_cross_entropy",
    "tdt_loss",
]
