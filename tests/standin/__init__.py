"""Runs the code that a GPU would load, with no GPU. It needs x86-64 Linux and gcc.

numba-cuda's real compiler, linker and launcher run on a stand-in driver (`driver.c`), and CPU
tensors pose as CUDA ones. Each kernel's optimised PTX is translated to C (`translate.py`), and its
threads take turns at a GPU's warp and block sizes, with every access checked (`threads.c`).

It says nothing about machine code, real concurrency, time on a GPU or torch's CUDA allocator.
Call `install` before anything imports `numba.cuda`.
"""

import contextlib
import ctypes
import functools
import os
import subprocess
import tempfile
from pathlib import Path
from types import SimpleNamespace

import torch

from .translate import translate

HERE = Path(__file__).parent
_built = tempfile.TemporaryDirectory()
FLAGS = ["-O1", "-fwrapv", "-fno-strict-aliasing", "-ffp-contract=off", "-mfma", "-shared", "-fPIC"]

kernels = []
"""Every loaded kernel: its name, its PTX after link-time optimisation, and that as C."""


def build(source, *flags, mode=ctypes.RTLD_GLOBAL):
    path = tempfile.mkstemp(".so", dir=_built.name)[1]
    command = ["gcc", *FLAGS, *flags, f"-I{HERE}", "-xc", "-", "-o", path, "-lm", "-ldl"]
    subprocess.run(command, input=source, text=True, check=True)
    return ctypes.CDLL(path, mode)


@functools.cache
def threads():
    return build((HERE / "threads.c").read_text(), "-O2")


def install(architecture=90, execute=True):
    """With `execute=False`, kernels are compiled and launched, and do nothing."""
    os.environ.update(NUMBA_ENABLE_CUDASIM="0", NUMBA_CUDA_LOW_OCCUPANCY_WARNINGS="0")
    # torch must find that there is no GPU before there seems to be one.
    assert not torch.cuda.is_available() and not torch.cuda.device_count()
    torch.ones(1, requires_grad=True).sum().backward()
    names = "-Wl,-Bsymbolic,-soname,libcuda.so.1", f"-DARCHITECTURE={architecture}"
    driver = build((HERE / "driver.c").read_text(), *names)
    _pose_as_cuda(driver)
    _watch_loads(driver, execute)
    if execute:
        _watch_launches()


def _pose_as_cuda(driver):
    from numba.cuda.cudadrv.driver import driver as numbas

    from rnnt_edu.lattice.cuda import device

    @contextlib.contextmanager
    def on_device(_):
        driver.cuCtxSetCurrent(ctypes.c_void_p(1))
        yield

    vars(numbas).update(is_initialized=False, initialization_error=None, lib=driver)
    torch.cuda.device = torch.cuda.device_of = on_device
    torch.cuda.current_stream = lambda *_: SimpleNamespace(cuda_stream=0)
    torch.Tensor.__cuda_array_interface__ = property(lambda x: x.numpy().__array_interface__)
    device.require = lambda _: None


def _watch_loads(driver, execute):
    """Hand the driver a translation of each kernel, just before Numba asks it to load one."""
    from numba.cuda.codegen import CUDACodeLibrary

    get_cufunc = CUDACodeLibrary.get_cufunc

    def load(library):
        if not hasattr(library, "standin"):
            ptx = library.get_lto_ptx()
            library.standin = kernel = SimpleNamespace(name=library._entry_name, ptx=ptx)
            kernels.append(kernel)
            if execute:
                source, kernel.blocks = translate(ptx)
                threads()
                kernel.code = build(source, "-w", mode=ctypes.RTLD_LOCAL)
                driver.set_next_kernel(kernel.code.run)
        return get_cufunc(library)

    CUDACodeLibrary.get_cufunc = load


def _watch_launches():
    """A kernel may touch only the tensors that it was launched with."""
    from rnnt_edu.lattice.cuda import device, kernels

    def allow(args):
        tensors = [arg.memory if isinstance(arg, kernels.SentPlan) else arg for arg in args]
        threads().forbid_all()
        for x in tensors:
            if isinstance(x, torch.Tensor) and x.numel():
                last = sum((size - 1) * step for size, step in zip(x.shape, x.stride()))
                span = x.data_ptr(), (last + 1) * x.element_size()
                threads().allow(*map(ctypes.c_uint64, span))

    def watched(launch):
        def wrapper(*args, **options):
            allow(args)
            try:
                launch(*args, **options)
            except Exception as error:
                if fault := ctypes.string_at(ctypes.c_char_p.in_dll(threads(), "fault")):
                    raise RuntimeError(fault.decode()) from error
                raise

        return wrapper

    kernels.Kernel.__call__ = watched(kernels.Kernel.__call__)
    device.launch = watched(device.launch)
