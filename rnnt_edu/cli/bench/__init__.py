"""The `rnnt-edu bench` command. It imports torch only when it runs, to keep `--help` quick."""

import argparse
import json
import sys
from pathlib import Path


def shape(text: str) -> tuple[int, ...]:
    sizes = tuple(int(size) if size.strip().isdecimal() else -1 for size in text.split(","))
    if len(sizes) != 4 or any(size < least for size, least in zip(sizes, (1, 1, 1, 2))):
        raise argparse.ArgumentTypeError(
            f"{text!r} is not B,T,U,V: four whole numbers of at least 1,1,1,2, such as 8,250,60,500"
        )
    return sizes


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--loss", nargs="+", help="the losses to time (default: all but align-hour)")
    add("--shape", nargs="+", type=shape, metavar="B,T,U,V", help="default: the standard shapes")
    add("--ragged", action="store_true", help="draw lengths between half and all of T and U")
    add("--device", choices=["cpu", "cuda"], help="default: cuda if there is one")
    add("--dtype", choices=["float32", "float16", "bfloat16"], default="float32")
    add("--seconds", type=float, default=2.0, help="the least time to spend on each row")
    add("--json", action="store_true", help="print a line of JSON for each row, and no table")
    add("--plot", type=Path, metavar="FILE", help="also draw the times, as .png, .svg or .pdf")
    add("--tools", action="store_true", help="time decoding, alignment and the explorer instead")
    add("--explorer", action="store_true", help="measure the explorer on a long utterance instead")
    add(
        "--decoding",
        nargs="*",
        metavar="ROW",
        help="instead, time the searches beside their peers: all, or some of ctc, ctc-pieces, "
        "greedy, parakeet and joint",
    )
    add(
        "--gpu-report",
        action="store_true",
        help="instead, check the CUDA kernels, time them and print a table in Markdown",
    )


def run(args: argparse.Namespace) -> None:
    if args.gpu_report:
        chosen = args.loss, args.shape, args.ragged, args.json, args.plot, args.tools
        if (
            any(chosen)
            or args.explorer
            or args.decoding is not None
            or args.device == "cpu"
            or args.dtype != "float32"
        ):
            raise ValueError("--gpu-report chooses its own rows, and takes only --seconds")
        from .gpu_report import print_report

        return print_report(args.seconds)

    if args.decoding is not None:
        from . import decoding

        return decoding.print_rows(args.decoding, args.seconds, as_json=args.json)

    if args.explorer:
        from .explorer import print_rows

        return print_rows(as_json=args.json)

    if args.tools:
        from ...bench.tools import time_tools
        from ...display import explore

        times = time_tools(args.seconds, explore)
        table = "\n".join(f"{name:<30}{time:>10,.1f} ms" for name, time in times.items())
        return print(json.dumps(times) if args.json else table)

    import torch

    from ...bench import report
    from ...bench.cases import CASES
    from ...bench.gpu.device import working_gpu
    from ...bench.measure import measure
    from ...bench.sizes import checked_part, shortfall
    from ...bench.work import Setting, Shape

    if unknown := set(args.loss or ()) - set(CASES):
        raise ValueError(f"--loss is {sorted(unknown)}; expected some of {list(CASES)}")
    if args.plot and not (
        args.plot.parent.is_dir() and args.plot.suffix in (".png", ".svg", ".pdf")
    ):
        raise ValueError(
            f"--plot is {args.plot}; expected a .png, .svg or .pdf in an existing folder"
        )
    on_gpu = args.device == "cuda" if args.device else torch.cuda.is_available()
    device = working_gpu() if on_gpu else torch.device("cpu")
    losses = args.loss or [loss for loss, case in CASES.items() if case.by_default]
    wanted = []
    for loss in losses:
        for sizes in args.shape or CASES[loss].shapes(device):
            setting = Setting(Shape(*sizes), device, getattr(torch, args.dtype), args.ragged)
            if not (
                problem := shortfall(loss, setting, CASES[loss].least_bytes(checked_part(setting)))
            ):
                wanted.append((loss, setting))
            elif args.shape:
                raise ValueError(f"{problem}; choose a smaller --shape or another --loss")
            else:
                print(f"Left out: {problem}", file=sys.stderr)
    if not args.json:
        print(report.heading(device))
    rows = []
    for loss, setting in wanted:
        try:
            rows.append({"loss": loss} | measure(CASES[loss].prepare, setting, args.seconds))
        except torch.OutOfMemoryError:
            problem = f"{loss} at {setting.shape} does not fit in the GPU's memory"
            if args.shape:
                raise ValueError(f"{problem}; choose a smaller --shape") from None
            print(f"Left out: {problem}", file=sys.stderr)
            continue
        print(json.dumps(rows[-1]) if args.json else report.table_rows(rows[-1]), flush=True)
    if args.plot:
        from .plot import plot

        plot(rows, device, args.plot)
