"""Compile every CUDA kernel as a GPU would load it, and print a JSON report.

python -m tests.standin.report 90
"""

import json
import re
import sys

from cuda import core

from tests import standin


def assemble(ptx):
    target = re.search(r"\.target (\w+)", ptx)[1]
    options = core.LinkerOptions(arch=target, ptxas_options="-v", no_cache=True)
    linker = core.Linker(core.ObjectCode.from_ptx(ptx.rstrip("\0").encode()), options=options)
    linker.link("cubin")
    log = linker.get_info_log()

    def total(pattern):
        return sum(map(int, re.findall(pattern, log)))

    return {
        "registers": total(r"Used (\d+) registers"),
        "spill_bytes": total(r"(\d+) bytes spill"),
        "stack_bytes": total(r"(\d+) bytes stack frame"),
        "shared_bytes": total(r"(\d+) bytes smem"),
    }


def main(architecture):
    standin.install(architecture, execute=False)
    from tests.contract import kernel_runs

    reports = []
    for dtype, run in kernel_runs():
        run()
        for kernel in standin.kernels[len(reports) :]:
            report = {"name": kernel.name, "ptx": kernel.ptx, "dtype": str(dtype)}
            reports.append(report | assemble(kernel.ptx))
    print(json.dumps(reports))


if __name__ == "__main__":
    main(int(sys.argv[1]))
