import json
import re

import numpy as np
import pytest
import torch

from rnnt_edu.bench.cases import CASES
from rnnt_edu.bench.measure import gradient_errors, peak_bytes, result_errors
from rnnt_edu.bench.work import OURS, Work
from rnnt_edu.cli import main

SMALL = ["bench", "--shape", "2,12,4,9", "--seconds", "0", "--device", "cpu"]


@pytest.mark.parametrize("loss", CASES)
def test_every_loss_agrees_with_its_peers_and_is_timed(loss, capsys):
    main([*SMALL, "--loss", loss, "--ragged", "--json"])
    row = json.loads(capsys.readouterr().out)
    assert (row["loss"], row["shape"]) == (loss, [2, 12, 4, 9])
    assert row["milliseconds"][OURS] > 0 and row["megabytes"][OURS] > 0
    assert row["gradient_error"][OURS] < 1e-5 and not row["left_out"]


def test_peak_memory_counts_torch_and_numpy_but_not_what_was_freed():
    def allocate():
        torch.ones(10**6).sum()
        return torch.ones(10**6), np.ones(10**6)

    assert peak_bytes(allocate, torch.device("cpu")) == pytest.approx(12e6, rel=0.01)


def test_the_table_names_the_peers_and_the_plot_names_the_rows(capsys, tmp_path):
    main([*SMALL, "--loss", "rnnt", "--dtype", "bfloat16", "--plot", str(tmp_path / "times.svg")])
    assert "rnnt 2,12,4,9" in (tmp_path / "times.svg").read_text()
    output = capsys.readouterr().out
    assert "fast_rnnt" in output and "2,12,4,9" in output and "memory floor" in output


def test_a_peer_with_another_answer_is_not_timed():
    x = torch.ones(3, requires_grad=True)
    work = Work((x,), {OURS: x.sum, "other": lambda: (x * x).sum()})
    with pytest.raises(ValueError, match="other disagrees with rnnt_edu"):
        gradient_errors(work, work)


@pytest.mark.parametrize("shape", ["1,2,3", "1,2,3,x", "0,2,3,4"])
def test_a_bad_shape_is_named(shape, capsys):
    with pytest.raises(SystemExit):
        main(["bench", "--shape", shape])
    assert f"{shape!r} is not B,T,U,V" in capsys.readouterr().err


@pytest.mark.parametrize("loss", CASES)
def test_a_shape_that_cannot_fit_is_refused_with_its_size_before_any_row_runs(loss, capsys):
    shapes = ["2,12,4,9", "1000,100000,100000,5000"]
    assert main(["bench", "--device", "cpu", "--loss", loss, "--shape", *shapes]) == 1
    output = capsys.readouterr()
    assert not output.out
    assert re.search(rf"{loss} at {shapes[1]} needs at least [\d,]+ GB", output.err)


def test_a_standard_shape_that_cannot_fit_does_not_stop_the_others(monkeypatch, capsys):
    monkeypatch.setattr("rnnt_edu.bench.sizes.memory_of", lambda _: 10**6)
    monkeypatch.setattr("rnnt_edu.bench.measure.measure", lambda _, s, __: {"shape": s.shape})
    monkeypatch.setitem(CASES, "ce", CASES["ce"]._replace(cpu_shapes=[(99,) * 4, (2,) * 4]))
    assert main(["bench", "--device", "cpu", "--loss", "ce", "--json"]) == 0
    output = capsys.readouterr()
    assert json.loads(output.out)["shape"] == [2] * 4 and "ce at 99,99,99,99 needs" in output.err


def test_the_hour_runs_only_when_it_is_named(monkeypatch, capsys):
    monkeypatch.setattr("rnnt_edu.bench.measure.measure", lambda *_: {})
    assert main([*SMALL, "--json"]) == 0
    ran = {json.loads(line)["loss"] for line in capsys.readouterr().out.splitlines()}
    assert ran == set(CASES) - {"align-hour"}


def test_an_aligner_with_a_worse_path_is_not_timed():
    best = torch.tensor([-100.0, -torch.inf])
    work = Work((), {OURS: best.clone, "other": lambda: best - 0.01})
    with pytest.raises(ValueError, match="other disagrees with rnnt_edu"):
        result_errors(work, work)


def test_alignment_is_timed_alone_where_there_is_no_path(capsys):
    assert main([*SMALL, "--loss", "align", "--shape", "2,3,9,4", "--json"]) == 0
    assert list(json.loads(capsys.readouterr().out)["milliseconds"]) == [OURS]
