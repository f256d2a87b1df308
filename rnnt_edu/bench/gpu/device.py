"""The GPU to measure."""

import torch

from ...lattice.choosing import gpu_fault


def working_gpu() -> torch.device:
    """The GPU, if the CUDA kernels run on it. A slower rung must never be timed in their name."""
    device = torch.device("cuda")
    fault: str | None
    if not torch.version.cuda:
        fault = f"torch {torch.__version__} was not built for NVIDIA GPUs. Install one that was."
    elif not torch.cuda.is_available():
        fault = (
            f"torch finds no GPU. See that `nvidia-smi` lists one, with CUDA {torch.version.cuda} "
            "or later; on Colab, change the runtime's type."
        )
    else:
        fault = gpu_fault(device)
    if fault:
        raise ValueError(
            f"the CUDA kernels cannot run on a GPU here: {fault} To time the CPU instead, run "
            "`rnnt-edu bench --device cpu`"
        )
    return device
