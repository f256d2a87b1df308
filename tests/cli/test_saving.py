"""`train --out` loses neither the model nor another file."""

import errno
import json
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from rnnt_edu import cli

pytest.importorskip("jiwer")
from rnnt_edu import speech  # noqa: E402

TRAIN = "train", "--loss", "ctc", "--json", "--out"


@pytest.fixture
def out(tmp_path, monkeypatch):
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    return tmp_path / "model.pt"


@pytest.fixture
def at_step_2(monkeypatch):
    def arrange(action):
        def callback(step, model):
            return step == 2 and action()

        train = speech.train
        monkeypatch.setattr(speech, "train", lambda *a, **k: train(*a, **k, callback=callback))

    return arrange


def test_a_file_is_replaced_only_by_force(out, capsys):
    out.write_text("my notes")
    assert cli.main([*TRAIN, str(out), "--steps", "1"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "--force" in line
    assert out.read_text() == "my notes"
    assert cli.main([*TRAIN, str(out), "--steps", "1", "--force"]) == 0
    assert speech.load_checkpoint(out).name == "ctc"


def test_a_file_that_appears_during_training_is_kept(out, at_step_2):
    at_step_2(lambda: out.write_text("another run's"))
    assert cli.main([*TRAIN, str(out), "--steps", "3"]) == 0
    assert out.read_text() == "another run's"
    assert speech.load_checkpoint(out.with_name("model-2.pt")).name == "ctc"


@pytest.mark.parametrize("failures", [1, 2])
def test_a_failed_save_still_gives_the_results(out, monkeypatch, capsys, failures):
    errors = [OSError(errno.ENOSPC, "No space left on device")] * failures

    def flush(descriptor):
        if errors:
            raise errors.pop()

    monkeypatch.setattr(os, "fsync", flush)
    assert cli.main([*TRAIN, str(out), "--steps", "1"]) == 1
    report, err = capsys.readouterr()
    assert json.loads(report)["steps"] == 1
    assert f"cannot write {out}: No space left on device" in err
    rescued = list(out.parent.rglob("*.pt"))
    assert len(rescued) == 2 - failures
    assert (f"is in {rescued[0]} instead" if rescued else "is not saved") in err


@pytest.mark.parametrize("kind", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_saves_the_model_so_far_but_not_over_a_finished_one(out, at_step_2, capsys, kind):
    handler = signal.getsignal(kind)
    at_step_2(lambda: signal.raise_signal(kind))
    assert cli.main([*TRAIN, str(out)]) == 128 + kind
    assert "Stopped after step 2" in capsys.readouterr().err
    first = out.read_bytes()
    assert cli.main([*TRAIN, str(out), "--force", "--seed", "1"]) == 128 + kind
    assert out.read_bytes() == first
    assert speech.load_checkpoint(out.with_name("model-2.pt")).name == "ctc"
    assert signal.getsignal(kind) == handler


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="it signals a process")
def test_ctrl_c_saves_the_model_under_torchrun(out):
    launcher = "-m torch.distributed.run --standalone --local-addr 127.0.0.1 --nproc-per-node 2"
    with subprocess.Popen(
        [sys.executable, *launcher.split(), "-m", "rnnt_edu", *TRAIN, str(out)],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"CUDA_VISIBLE_DEVICES": "", "OMP_NUM_THREADS": "1"},
        stderr=subprocess.PIPE,
        text=True,
        # A shell's background job ignores Ctrl-C, and its children would inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        next(line for line in process.stderr if "Training ctc" in line and ", loss" in line)
        process.send_signal(signal.SIGINT)
        said = process.stderr.read()
    assert said.count("Stopped after step") == said.count("Saved") == 1
    assert speech.load_checkpoint(out).name == "ctc"
