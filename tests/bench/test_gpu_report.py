"""`rnnt-edu bench --gpu-report` at tiny sizes, with the simulator or the stand-in for a GPU."""

import re
from contextlib import contextmanager
from unittest.mock import Mock

import pytest
import torch

from rnnt_edu.bench import measure, sizes
from rnnt_edu.bench.cases import CASES
from rnnt_edu.bench.gpu import checks
from rnnt_edu.bench.gpu.checks import Group
from rnnt_edu.bench.gpu.targets import TIMINGS, Timing, verdicts
from rnnt_edu.bench.inputs import draw_lengths
from rnnt_edu.bench.work import FLOOR, OURS, Setting, Shape
from rnnt_edu.cli import main
from rnnt_edu.cli.bench import gpu_report
from rnnt_edu.lattice import cuda as rung
from tests.contract import device_for

TINY, FLOAT32 = Shape(2, 3, 1, 6), (torch.float32,)
RNNT, CTC = Timing("rnnt", TINY, near_floor=True), Timing("ctc", TINY, peer="torch")


@pytest.fixture(params=["cuda"])
def report(request, monkeypatch, capsys):
    """Runs the command, and gives its exit status, the page and its standard error."""
    device = torch.device(device_for(request.param))
    monkeypatch.setattr(gpu_report, "working_gpu", lambda: device)
    monkeypatch.setattr(checks, "JOINER_WIDTH", 3)
    monkeypatch.setattr(measure, "MIN_ROUNDS", 1)
    monkeypatch.setattr(measure, "cpu_peak_bytes", lambda _: 0)  # it would trace the simulator

    def run(groups=(), timings=()):
        monkeypatch.setattr(checks, "GROUPS", groups)
        monkeypatch.setattr(gpu_report, "TIMINGS", timings)
        return main(["bench", "--gpu-report", "--seconds", "0"]), *capsys.readouterr()

    return run


def table(page):
    """Each row of the page's table, by the names of the columns."""
    lines = [line[2:-2].split(" | ") for line in page.splitlines() if line.startswith("| ")]
    return [dict(zip(lines[0], cells, strict=True)) for cells in lines[1:]]


def replace_contender(monkeypatch, loss, name, function):
    prepare = CASES[loss].prepare

    def changed(setting):
        work = prepare(setting)
        return work._replace(contenders=work.contenders | {name: lambda: function(*work.inputs)})

    monkeypatch.setitem(CASES, loss, CASES[loss]._replace(prepare=changed))


def test_it_checks_every_row_and_prints_the_table(report):
    status, page, progress = report([Group(TINY, dtypes=FLOAT32)], [RNNT, CTC])
    assert status == 0, page
    assert f"{len(checks.WORKS)} of {len(checks.WORKS)} checks" in page
    assert all(word in page for word in ("driver", torch.__version__, "numba-cuda", "torchaudio"))
    rnnt, ctc = table(page)
    assert (rnnt["`--loss`"], rnnt["B,T,U,V"], rnnt["dtype"]) == ("`rnnt`", "2,3,1,6", "float32")
    assert float(rnnt["Error"]) < 1e-5 and "the floor (at most 1.4x: " in rnnt["Targets"]
    assert ctc["Peers"].startswith("torch ") and "x torch (at least 2x: " in ctc["Targets"]
    assert "checking" in progress and "Timing 2/2" in progress and "Timing" not in page


@pytest.mark.parametrize("name", checks.WORKS)
def test_every_check_runs_the_cuda_kernels(report, name, monkeypatch):
    monkeypatch.setattr(rung.Kernel, "__call__", Mock(side_effect=RuntimeError("launched")))
    status, _, errors = report([Group(TINY, (name,), FLOAT32)])
    assert status == 1 and "failed: launched" in errors


@pytest.mark.parametrize("dtype", checks.DTYPES, ids=str)
def test_a_kernel_that_loses_one_small_number_stops_it(report, dtype, monkeypatch):
    groups, gradient = [Group(TINY, ("rnnt",), (dtype,))], rung.Cuda.gradient
    assert report(groups)[0] == 0

    def broken(*args):
        result = gradient(*args)
        result.view(-1)[result.abs().masked_fill(result == 0, 1).argmin()] = 0
        return result

    monkeypatch.setattr(rung.Cuda, "gradient", broken)
    status, page, errors = report(groups, [RNNT])
    assert status == 1 and "0 of 1 checks" in page and not table(page)
    assert re.search(r"rnnt at 2,3,1,6 in \w+ failed: the gradient .* wrong in 1 of 72", errors)


def test_a_full_gpu_is_not_called_a_wrong_kernel(report, monkeypatch):
    monkeypatch.setattr(rung.Cuda, "score", Mock(side_effect=torch.OutOfMemoryError()))
    status, page, _ = report([Group(TINY, ("rnnt",), FLOAT32)])
    assert status == 1 and "the GPU is full" in page and "Do not train" not in page


def test_a_card_without_bfloat16_products_says_what_it_left_out(report, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: False)
    status, page, _ = report([Group(TINY, ("rnnt", "fused"), (torch.bfloat16,))])
    assert status == 0 and "1 of 1 checks" in page and "no bfloat16 products" in page


@pytest.mark.parametrize(
    "peer, reason",
    [
        (Mock(side_effect=torch.OutOfMemoryError()), "it ran out of memory"),
        (Mock(side_effect=AssertionError("no kernel image\nand more")), "no kernel image."),
        (lambda logits: logits.sum() * torch.nan, "torch disagrees"),
    ],
    ids=["memory", "error", "wrong"],
)
def test_a_peer_that_fails_is_left_out(report, peer, reason, monkeypatch):
    replace_contender(monkeypatch, "ctc", "torch", peer)
    status, page, _ = report(timings=[CTC])
    assert status == 0 and f"- torch is left out of ctc at 2,3,1,6 in float32: {reason}" in page
    assert table(page)[0]["Peers"] == "" and "not judged" in table(page)[0]["Targets"]


@pytest.mark.parametrize(
    "error, status, rows, note",
    [
        (torch.OutOfMemoryError(), 0, 2, "does not fit in this card's memory"),
        (RuntimeError("a bad address"), 1, 1, "in float32 failed: a bad address"),
        (KeyboardInterrupt(), 130, 1, "Interrupted"),
    ],
    ids=["memory", "error", "interrupted"],
)
def test_a_row_of_ours_that_does_not_finish(report, error, status, rows, note, monkeypatch):
    replace_contender(monkeypatch, "rnnt", OURS, Mock(side_effect=error))
    found, page, _ = report(timings=[CTC, RNNT, CTC])
    assert (found, len(table(page))) == (status, rows) and note in page


def test_a_peer_that_spoils_the_device_is_named(report, monkeypatch):
    def spoil(_):
        monkeypatch.setattr(measure, "wait_for", Mock(side_effect=RuntimeError()))
        raise RuntimeError("a bad address")

    replace_contender(monkeypatch, "ctc", "torch", spoil)
    status, page, _ = report(timings=[RNNT, CTC])
    assert (status, len(table(page))) == (1, 1) and "torch left the GPU unusable" in page


def test_a_large_batch_is_checked_in_part_and_timed_whole(report, monkeypatch):
    large = Setting(Shape(32, 400, 80, 1024), torch.device("cuda"))
    assert sizes.by_node(sizes.checked_part(large)) < 5e9 < 30e9 < sizes.by_node(large)
    monkeypatch.setattr(measure, "checked_part", lambda s: s._replace(shape=TINY._replace(B=1)))
    assert table(report(timings=[CTC])[1])[0]["Peers"]
    prepare = CASES["ctc"].prepare

    def wrong_when_whole(setting):
        work = prepare(setting)
        ours = work.contenders[OURS]
        work.contenders[OURS] = lambda: ours() * (torch.nan if setting.shape.B > 1 else 1)
        return work

    monkeypatch.setitem(CASES, "ctc", CASES["ctc"]._replace(prepare=wrong_when_whole))
    status, page, _ = report(timings=[CTC])
    assert status == 1 and "on the whole batch, rnnt_edu gives a loss of nan" in page


def test_the_side_stream_works_while_the_default_one_is_stalled(report, monkeypatch):
    events, launch = [], rung.Kernel.__call__

    @contextmanager
    def stream(_):
        events.append("enter")
        yield
        events.append("leave")

    monkeypatch.setattr(torch.cuda, "_sleep", lambda _: events.append("stall"))
    monkeypatch.setattr(torch.cuda, "Stream", Mock())
    monkeypatch.setattr(torch.cuda, "stream", stream)
    monkeypatch.setattr(rung.Kernel, "__call__", lambda *a: (events.append("kernel"), launch(*a)))
    assert report([Group(TINY, ("rnnt",), FLOAT32, side_stream=True)])[0] == 0
    assert events == ["stall", "enter", "kernel", "kernel", "kernel", "leave"]


@pytest.mark.parametrize("ours, word", [(1.0, "met"), (1.5, "**missed**")])
def test_each_target_is_met_or_missed(ours, word):
    timing = Timing("rnnt", TINY, peer="torch", near_floor=True, rate=1500)
    row = {"milliseconds": {OURS: ours, FLOOR: 1.0, "torch": 2.0}}
    assert [x.split(": ")[1] for x in verdicts(timing, row, "NVIDIA H100 PCIe")] == [f"{word})"] * 3
    assert list(verdicts(timing, row, "Tesla T4"))[2].endswith("on an H100: not judged)")


def test_the_rate_is_measured_on_the_lengths_that_its_target_names():
    frames, labels = draw_lengths(TIMINGS[-1].setting(torch.device("cpu")))
    assert (frames.min(), frames.max(), labels.max()) == (227, 244, 96) and 40 <= labels.min() < 48


def test_the_floor_moves_all_its_bytes_through_small_buffers(monkeypatch):
    monkeypatch.setattr(measure, "LARGEST_COPY", 1000)
    copies = measure.three_passes(8000, torch.device("cpu"))()
    assert [x.nbytes for x in copies] == [1000] * 12


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
@pytest.mark.parametrize("option", ["--gpu-report", "--device=cuda"])
def test_with_no_gpu_it_says_why_and_times_nothing(option, capsys):
    assert main(["bench", option]) == 1
    page, errors = capsys.readouterr()
    assert not page and "GPU" in errors and "--device cpu" in errors


def test_a_gpu_that_the_kernels_cannot_use_is_not_timed(monkeypatch, capsys):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.version, "cuda", "13.0")
    monkeypatch.setattr("rnnt_edu.bench.gpu.device.gpu_fault", lambda _: "It is broken. Mend it.")
    assert main(["bench", "--gpu-report"]) == main(["bench"]) == 1
    page, errors = capsys.readouterr()
    assert not page and errors.count("It is broken. Mend it.") == 2


def test_options_that_it_would_ignore_are_refused(capsys):
    assert main(["bench", "--gpu-report", "--loss", "rnnt"]) == 1
    assert "takes only --seconds" in capsys.readouterr().err
