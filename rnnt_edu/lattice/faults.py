"""The simulator's error, which can be named here without choosing between it and a GPU."""


class KernelFault(RuntimeError):
    """A kernel does something whose result on a GPU is undefined, such as racing."""
