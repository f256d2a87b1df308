"""`align` against every path of small lattices, and CTC's own kernel against the shared sweep."""

import math
import tracemalloc

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.testing import assert_close

from rnnt_edu import describe_ctc, describe_rnnt
from rnnt_edu.lattice import NO_ARC, Arc, Band, Lattice, align, alignment
from rnnt_edu.lattice.cpu import ctc_alignment
from rnnt_edu.lattice.plan import make_plan
from tests.contract import DTYPES, ENGINE_RUNGS, SIMULATED, SUBJECTS, device_for
from tests.lattice.enumeration import class_of, lattices, paths_of, randn, walk

every_rung = pytest.mark.parametrize("backend", ENGINE_RUNGS)


def frames_of(lattice, b, path, U):
    """[first, last] for each of U labels, which have one row each, or two as in CTC."""
    rows = min(np.shape(arc.classes)[1] for arc in lattice.arcs if np.ndim(arc.classes))
    label_rows = range(1, rows, 1 if rows - 1 == U else 2)
    frames, written, held = [[-1, -1] for _ in range(U)], [], None
    for t, u, _, k in path:
        du, column = lattice.arcs[k].du, class_of(lattice.arcs[k], b, u)
        if du and column != lattice.blank:
            written, held = (
                [own for own, row in zip(frames, label_rows) if u < row <= u + du],
                column,
            )
            for own in written:
                own[:] = t, t
        elif not du and column == held:
            for own in written:
                own[1] = t
        else:
            held = None
    return frames


def check_against_every_path(lattice, logits, backend):
    found = align(lattice, logits.to(device_for(backend)), backend=backend)
    for b, (log_prob, first, last) in enumerate(zip(*(x.tolist() for x in found))):
        paths = list(zip(map(float, walk(lattice, logits, b)), paths_of(lattice, b)))
        paths = paths or [(-math.inf, [])]
        best = max(score for score, _ in paths)
        assert log_prob == pytest.approx(best)
        # Arcs that read the same classes in another order tie, but for rounding.
        tied = (path for score, path in paths if score >= best - 1e-9)
        answers = [frames_of(lattice, b, path, len(first)) for path in tied]
        assert [list(pair) for pair in zip(first, last)] in answers
    return found


def describe(subject, case):
    """The subject's lattice and its logits. The simple loss's are those that it never builds."""
    if not subject.describe:
        logits = case.floats[0][:, :, None] + case.floats[1][:, None]
        return describe_rnnt(logits, *case.integers(), **case.keywords), logits
    return subject.lattice(case), case.floats[0]


@every_rung
@pytest.mark.parametrize("subject", SUBJECTS, ids=repr)
def test_every_loss_has_the_best_of_its_paths(subject, backend):
    case = subject.case([5, 4, 3, 2], [3, 2, 0, 3], labels=2, pad=1).fill_padding(math.nan)
    log_prob, first, last = check_against_every_path(*describe(subject, case), backend)
    assert first.shape == last.shape == case.targets.shape and first.dtype == torch.int64
    assert log_prob[1].isfinite() and (first[1] >= 0).sum() == 2
    assert subject.name == "ctc" or first.equal(last)


@every_rung
def test_any_lattice(backend):
    @settings(max_examples=15 if backend == "cuda" and SIMULATED else 150)
    @given(lattices(), st.sampled_from([None, 0, 2]))
    def check(drawn, blank):
        check_against_every_path(drawn[0]._replace(blank=blank), drawn[1], backend)

    check()


@every_rung
@pytest.mark.parametrize("ctc", [True, False])
@pytest.mark.parametrize("normalise", [True, False])
def test_overflow_spoils_only_its_own_utterance(backend, ctc, normalise):
    logits = randn(3, 4, *(() if ctc else (3,)), 5).to(device_for(backend)).requires_grad_()
    lattice = (describe_ctc if ctc else describe_rnnt)(
        logits, [[1, 2]] * 3, [4] * 3, [2] * 3, blank=0
    )
    clean = align(lattice, logits, normalise=normalise, backend=backend)
    assert not clean.log_prob.requires_grad
    logits = logits.detach().clone()
    logits[0, 1, ..., 4], logits[2, 3, ..., 1] = math.nan, math.inf
    found = align(lattice, logits, normalise=normalise, backend=backend)
    assert found.log_prob[::2].isnan().all()
    assert (found.first[::2] == -1).all() and (found.last[::2] == -1).all()
    assert_close([x[1] for x in found], [x[1] for x in clean])


@every_rung
@pytest.mark.parametrize("width, length", [(0, 0), (3, 0), (3, 1), (1, 1)])
def test_the_label_axis_is_that_of_the_targets(backend, width, length):
    targets = torch.ones(1, width, dtype=torch.long)
    for describer, shape in (describe_ctc, (1, 2, 3)), (describe_rnnt, (1, 2, width + 1, 3)):
        logits = torch.zeros(shape, device=device_for(backend))
        lattice = describer(logits, targets, [2], [length], blank=0)
        assert align(lattice, logits, backend=backend).first.shape == (1, width)


@pytest.mark.parametrize(
    "arc, heard, top, expected",
    [
        (Arc("star", 1, 2, 4), [4, 0, 0, 3], 3, [0, 0, 3]),
        (Arc("star", 1, 2, 4), [0, 1, 0, 0], 1, [1, -1, -1]),
        (Arc("delete", 1, 1, 0), [0, 2, 0, 3], 3, [-1, 1, 3]),
    ],
)
def test_a_label_keeps_its_place_when_others_are_skipped(arc, heard, top, expected):
    arcs = Arc("blank", 1, 0, 0), Arc("label", 1, 1, np.array([[1, 2, 3, NO_ARC]])), arc
    logits = 9.0 * torch.nn.functional.one_hot(torch.tensor([heard]), 5)
    assert align(Lattice(arcs, [4], [top], blank=0), logits).first.tolist() == [expected]


def test_ctc_by_hand():
    heard = torch.tensor([[0, 1, 1, 0, 1, 2, 2, 2, 0]])
    logits = torch.nn.functional.one_hot(heard).float()
    lattice = describe_ctc(logits, [[1, 1, 2]], [9], [3], blank=0)
    found = align(lattice, logits, normalise=False)
    assert [x.tolist() for x in found] == [[9], [[1, 4, 5]], [[2, 4, 7]]]


def ctc_batch(B, T, U, V, seed=0, blank=0):
    random = np.random.default_rng(seed)
    targets = (random.integers(1, V, (B, U)) + blank) % V
    frames, lengths = random.integers(1 + T // 2, T + 1, B), random.integers(U // 2, U + 1, B)
    frames[0], lengths[0] = T, U
    logits = randn(B, T, V, seed=seed)
    return describe_ctc(logits, targets, frames, lengths, blank=blank), logits


def by_shared_sweep(lattice, logits, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(alignment, "_ctc_labels", lambda *_: None)
        return align(lattice, logits, **options)


def by_own_kernel(lattice, logits, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr(alignment, "sum_paths")
        return align(lattice, logits, **options)


@settings(max_examples=400)
@given(
    shape=st.tuples(
        st.integers(1, 3),
        st.integers(1, 90),
        st.integers(0, 52),
        st.sampled_from([2, 3, 9, 100, 300]),
    ),
    seed=st.integers(0, 2**16),
    blank=st.sampled_from([0, -1]),
    values=st.sampled_from(["normal", "whole", "equal", "holes"]),
    dtype=st.sampled_from(DTYPES),
    normalise=st.booleans(),
    span=st.sampled_from([None, 1, 2, 3, 15, 16, 17, 200]),
    at_once=st.sampled_from([1, 1000, 1 << 27]),
)
def test_the_kernel_has_the_path_of_the_shared_sweep(
    shape, seed, blank, values, dtype, normalise, span, at_once
):
    lattice, logits = ctc_batch(*shape, seed, blank)
    logits = {
        "normal": logits,
        "whole": logits.round(),
        "equal": 0 * logits,
        "holes": logits.round().masked_fill(logits < -1.5, -math.inf),
    }[values].to(dtype)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ctc_alignment, "AT_ONCE", at_once)
        if span:
            patch.setattr(ctc_alignment, "choose_span", lambda T, U: span)
        found = by_own_kernel(lattice, logits, normalise=normalise)
    assert_close(found, by_shared_sweep(lattice, logits, normalise=normalise), rtol=0, atol=0)


@pytest.mark.parametrize("shape", [(7, 400, 120, 32), (1, 1500, 700, 300), (5, 99, 20, 999)])
def test_the_kernel_on_threads_and_on_logits_that_are_not_contiguous(shape):
    lattice, logits = ctc_batch(*shape)
    logits = logits.float().mT.contiguous().mT
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        found = by_own_kernel(lattice, logits)
    finally:
        torch.set_num_threads(before)
    assert found.log_prob.isfinite().all()
    assert_close(found, by_shared_sweep(lattice, logits), rtol=0, atol=0)


def edits(lattice):
    """Lattices that differ from this one in one respect."""

    def with_arc(k, **changes):
        arcs = list(lattice.arcs)
        arcs[k] = arcs[k]._replace(**changes)
        return lattice._replace(arcs=tuple(arcs))

    yield lattice._replace(end_rows=1)
    yield lattice._replace(blank=None)
    yield lattice._replace(blank=1)
    yield lattice._replace(tops=lattice.tops - 1)
    yield lattice._replace(arcs=lattice.arcs[::-1])
    yield lattice._replace(arcs=lattice.arcs[:2])
    yield lattice._replace(band=Band(np.array([[0, 0, 1, 2, 3]]), 4))
    for k, arc in enumerate(lattice.arcs):
        for change in {"bias": -1.0}, {"delay_penalty": 0.5}, {"may_end": False}, {"dt": 2}:
            yield with_arc(k, **change)
        for u in range(lattice.tops[0] + 1 - arc.du):
            for other in {NO_ARC, 0, 1, 2} - {arc.classes[0, u]}:
                classes = arc.classes.copy()
                classes[0, u] = other
                yield with_arc(k, classes=classes)


def test_an_edited_ctc_lattice_is_aligned_as_it_stands(monkeypatch):
    monkeypatch.delattr(ctc_alignment, "align_ctc")
    logits = randn(1, 5, 3)
    lattice = describe_ctc(logits, [[1, 1, 2]], [5], [3], blank=0)
    for edited in edits(lattice):
        check_against_every_path(edited, logits, "numba")
    check_against_every_path(lattice, randn(1, 5, 7, 3), "numba")  # a row of logits for each node


def test_a_large_ctc_lattice_leaves_the_gpu_unless_told_otherwise():
    small, large = (make_plan(ctc_batch(1, T, T // 4, 3)[0], T) for T in (100, 20_000))
    gpu = torch.device("cuda")
    assert alignment._suits_host(large, "auto", gpu)
    assert not alignment._suits_host(small, "auto", gpu)
    assert not alignment._suits_host(large, "wavefront", gpu)


def test_a_long_alignment_is_exact_and_holds_neither_a_table_nor_a_copy():
    T, U, V = 20_000, 5_000, 1024
    targets = torch.arange(U)[None] % (V - 1) + 1
    first = 4 * torch.arange(U)[None]
    last = first + targets % 3
    heard = (targets[..., None] * (torch.arange(4) <= (last - first)[..., None])).view(1, T, 1)
    logits = torch.zeros(1, T, V).scatter_(2, heard, 1.0)
    lattice = describe_ctc(logits, targets, [T], [U], blank=0)
    align(ctc_batch(1, 5, 2, 3)[0], torch.zeros(1, 5, 3))  # compiling takes memory too
    tracemalloc.start()
    found = align(lattice, logits)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert found.first.equal(first) and found.last.equal(last)
    assert peak < T * U / 8


def test_a_long_alignment_keeps_returning_to_python_where_ctrl_c_is_seen(monkeypatch):
    T, U = 60_000, 20_000
    run, cells = ctc_alignment.run, []

    def watched(kernel, *args, **options):
        if kernel is ctc_alignment.sweep_spans:
            batch, start, stop, _ = args
            cells.append((stop - start) * batch.span * U)
        run(kernel, *args, **options)

    monkeypatch.setattr(ctc_alignment, "run", watched)
    assert align(*ctc_batch(1, T, U, 4)).log_prob.isfinite()
    assert sum(cells) >= T * U and max(cells) < 2e8


@pytest.mark.parametrize("shape", [(4, 60, 12, 3), (3, 300, 70, 40)])
def test_ctc_matches_torchaudio(shape):
    functional = pytest.importorskip("torchaudio.functional")
    lattice, logits = ctc_batch(*shape)
    found = align(lattice, logits)
    for b, (T, U) in enumerate(zip(lattice.frames, lattice.tops // 2)):
        targets = torch.tensor(lattice.arcs[0].classes[b : b + 1, 1 : 2 * U : 2])
        path, scores = functional.forced_align(logits[b : b + 1, :T].log_softmax(2), targets)
        spans = functional.merge_tokens(path[0], scores[0])
        assert found.first[b, :U].tolist() == [span.start for span in spans]
        assert found.last[b, :U].tolist() == [span.end - 1 for span in spans]
        assert_close(found.log_prob[b], scores.sum())
