"""`rnnt-edu train`."""

from __future__ import annotations

import argparse
import json
import os
import signal
import sys
import time
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from .saving import check_out, noting_signals, save

if TYPE_CHECKING:
    from ..speech import ModelSettings, Recogniser, Task


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--loss",
        default="rnnt",
        help="rnnt (the default), ctc, ctc-ce, multiblank, tdt, pruned or bat",
    )
    parser.add_argument(
        "--task", choices=["digits", "sentences"], help="packaged speech (default: digits)"
    )
    parser.add_argument(
        "--manifest",
        type=Path,
        metavar="FILE",
        help="your own speech, as JSON Lines with audio_filepath and text",
    )
    parser.add_argument(
        "--held-out",
        type=Path,
        metavar="FILE",
        help="a second manifest to report on (default: a tenth of the first's recordings)",
    )
    parser.add_argument(
        "--encoder",
        metavar="NAME",
        help="a Hugging Face model or folder, whose frozen features replace a manifest's MFCCs",
    )
    parser.add_argument(
        "--tokens", type=int, metavar="N", help="learn N word pieces (default: use characters)"
    )
    parser.add_argument("--steps", type=int, help="weight updates (default: by recipe and data)")
    parser.add_argument("--seed", type=int, default=0, help="for weights and data (default: 0)")
    parser.add_argument("--sigma", type=float, help="the price of an arc, for multiblank and tdt")
    parser.add_argument("--out", type=Path, metavar="FILE", help="save a checkpoint here")
    parser.add_argument("--force", action="store_true", help="let --out replace a file")
    parser.add_argument("--json", action="store_true", help="print the results as one JSON line")


def run(args: argparse.Namespace) -> int:
    started = time.perf_counter()
    from .. import speech
    from ..speech.training.loop import plan_for

    _check_options(args)
    changes = {} if args.sigma is None else {"sigma": args.sigma}
    settings = speech.settings_for(args.loss, **changes)
    with ExitStack() as until_saved:
        with speech.process_group() as rank:
            task = _load_task(args, settings, speak=rank == 0)
            planned_steps, settings = plan_for(task, args.loss)
            signals = until_saved.enter_context(noting_signals()) if args.out else []
            model, history = speech.train(
                task,
                loss=args.loss,
                steps=args.steps,
                seed=args.seed,
                settings=replace(settings, **changes),
                stop=(lambda: bool(signals)) if args.out else None,
            )
        if rank > 0:
            return 0  # every process holds the same model
        steps, failure = len(history["loss"]), None
        if stopped := steps < (args.steps or planned_steps):
            print(f"Stopped after step {steps}", file=sys.stderr)
        if args.out:
            try:
                # Half a model must not take the place of a whole one.
                save(model, args.out, replace=args.force and not stopped)
            except OSError as error:
                failure = error
    try:
        if stopped or signals:
            return 128 + (signals or [signal.SIGINT])[0]
        _report(args, model, task, steps=steps, started=started)
        return 0
    finally:
        if failure:
            raise failure


def _check_options(args: argparse.Namespace) -> None:
    if args.manifest and args.task:
        raise ValueError("--task and --manifest both say what to train on; give one of them")
    for option, value in {"--held-out": args.held_out, "--encoder": args.encoder}.items():
        if value is not None and not args.manifest:
            raise ValueError(f"{option} needs a --manifest to train on")
    if args.tokens is not None and not args.manifest and args.task != "sentences":
        raise ValueError("--tokens needs --task sentences, or a --manifest to train on")
    if args.out:
        _check_not_an_input(args.out, [args.manifest, args.held_out])
        check_out(args.out, force=args.force)


def _check_not_an_input(out: Path, inputs: Iterable[Path | None]) -> None:
    if os.path.isfile(out) and any(map(out.samefile, filter(None, inputs))):
        raise ValueError(f"--out {out} is one of the inputs; choose another name")


def _load_task(args: argparse.Namespace, settings: ModelSettings, *, speak: bool) -> Task:
    from .. import speech

    if args.task == "sentences":
        return speech.Sentences(tokens=args.tokens)
    if args.manifest is None:
        return speech.DigitStrings()
    task = speech.ManifestTask(
        args.manifest,
        held_out=args.held_out,
        loss=args.loss,
        settings=settings,
        encoder=args.encoder,
        tokens=args.tokens,
        progress=speak,
    )
    if args.out:
        _check_not_an_input(args.out, task.audio_files)
    if speak:
        print(
            f"Utterances: {len(task.training)} to train on, {len(task.held_out)} held out. "
            f"Characters: {task.vocabulary.characters!r}",
            file=sys.stderr,
        )
    return task


def _report(
    args: argparse.Namespace, model: Recogniser, task: Task, *, steps: int, started: float
) -> None:
    from .. import speech

    # A search makes one tiny call after another, which suits a CPU better than a GPU.
    result = speech.evaluate(model.cpu(), task.held_out)
    librivox = speech.evaluate(model, task.librivox) if isinstance(task, speech.Sentences) else None
    report = {
        "loss": args.loss,
        "seed": args.seed,
        "wer": result.wer,
        "cer": result.cer,
        "steps": steps,
        "seconds": round(time.perf_counter() - started, 2),
    }
    summary = (
        "{steps} steps in {seconds:.0f} s. Held-out word error rate {wer:.2%}, "
        "character error rate {cer:.2%}."
    )
    if librivox:
        report["librivox_wer"] = librivox.wer
        summary += " LibriVox word error rate {librivox_wer:.2%}."
    if result.decode_steps is not None:
        report["decode_steps"] = result.decode_steps
        summary += " Decoding took {decode_steps} joiner evaluations."
    print(json.dumps(report) if args.json else summary.format(**report))
