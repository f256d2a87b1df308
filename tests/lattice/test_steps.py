"""The engine's steps, for every loss's lattice and for random ones, against enumeration."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from torch.testing import assert_close

import rnnt_edu
from rnnt_edu.lattice import arc_scores, entropy, inspect_logits, lattice_loss, sum_paths
from tests.contract import ENGINE_RUNGS, SIMULATED, SUBJECTS, device_for
from tests.lattice.enumeration import bias_of, by_walking, lattices, paths_of, randn, walk

pytestmark = pytest.mark.parametrize("backend", ENGINE_RUNGS)
every_loss = pytest.mark.parametrize("subject", [s for s in SUBJECTS if s.describe], ids=repr)
EXACT = {"rtol": 1e-9, "atol": 1e-9}


def described(subject, frames=(5, 3, 4), lengths=(3, 1, 0), **options):
    case = subject.case(list(frames), list(lengths), **options)
    return subject.lattice(case), case.floats[0]


def with_gradient(function, x, backend="numba"):
    """Values (B,), and the gradient of their sum under weights of both signs."""
    x = x.detach().to(device_for(backend)).requires_grad_()
    values = function(x)
    upstream = torch.linspace(-1, 2, len(values)).to(values)
    return values.detach().cpu(), torch.autograd.grad(values, x, upstream)[0].cpu()


def delay_of(lattice, path):
    return sum(t for t, _, _, k in path if lattice.arcs[k].emits)


def listed(quantity, lattice, logits):
    """(B,) `quantity` of each utterance's paths and their log-probabilities; 0 with no path."""
    values = [0 * logits.sum()] * len(logits)
    for b in range(len(logits)):
        if paths := list(paths_of(lattice, b)):
            values[b] = quantity(paths, torch.stack([*walk(lattice, logits, b)]).log_softmax(0))
    return torch.stack(values)


def check_entropy_and_delay(lattice, logits, backend):
    def ours(x):
        scores = arc_scores(lattice, x, backend=backend)
        occupancy = sum_paths(lattice, scores, backend=backend).occupancy
        emits = x.new_tensor([arc.emits for arc in lattice.arcs])
        delay = (occupancy * emits).sum((2, 3)) @ torch.arange(x.shape[1]).to(x)
        return torch.cat([entropy(lattice, scores, backend=backend), delay])

    def expected(x):
        def delay(paths, log_probs):
            return log_probs.exp() @ x.new_tensor([delay_of(lattice, path) for path in paths])

        surprise = listed(lambda _, log_probs: -log_probs.exp() @ log_probs, lattice, x)
        return torch.cat([surprise, listed(delay, lattice, x)])

    assert_close(with_gradient(ours, logits, backend), with_gradient(expected, logits), **EXACT)


def check_best_paths(lattice, scores, backend):
    """Of paths that tie, enumeration meets the winner first."""
    best, taken = torch.full((len(scores),), -math.inf).double(), torch.zeros_like(scores)
    for b in range(len(scores)):
        for path in paths_of(lattice, b):
            total = sum(scores[b, t, w, k] + bias_of(lattice, b, t, k) for t, _, w, k in path)
            if total > best[b] + 1e-9:
                best[b], taken[b] = total, 0
                for t, _, w, k in path:
                    taken[b, t, w, k] = 1
    scores = scores.to(device_for(backend)).requires_grad_()
    found = sum_paths(lattice, scores, semiring="max", backend=backend)
    gradient = torch.autograd.grad(found.log_total.sum(), scores)
    assert_close([x.cpu() for x in (*found, *gradient)], [best, taken, taken], **EXACT)


def on_random_lattices(check, backend):
    examples = 15 if backend == "cuda" and SIMULATED else 80
    settings(max_examples=examples)(given(drawn=lattices())(check))()


@every_loss
@pytest.mark.parametrize("dtype", [torch.float64, torch.bfloat16], ids=str)
def test_the_two_steps_make_the_loss(subject, backend, dtype):
    case = subject.case([5, 3, 4], [3, 1, 0], pad=1).fill_padding(math.nan)
    case = case.map(lambda x: x.to(dtype))
    lattice = subject.lattice(case)

    def loss(x):
        return -sum_paths(lattice, arc_scores(lattice, x, backend=backend), backend=backend)[0]

    expected = subject.run(case, "loops", torch.linspace(-1, 2, 3))
    assert_close(with_gradient(loss, case.floats[0], backend), expected)


@every_loss
def test_scores_are_log_probabilities_and_zero_where_there_is_no_arc(subject, backend):
    lattice, logits = described(subject, pad=1)
    logits[0, 1, ..., 0] = -math.inf
    scores = arc_scores(lattice, logits.to(device_for(backend)), backend=backend).cpu()
    assert scores.shape[:-1] == logits.shape[:-1] or logits.ndim == 3
    plain = tuple(arc._replace(bias=0, delay_penalty=0) for arc in lattice.arcs)
    plain = lattice._replace(arcs=plain)
    pairs = zip(inspect_logits(plain, logits), inspect_logits(plain, logits.clamp(min=-9)))
    expected = torch.zeros_like(scores)
    for b, (masked, finite) in enumerate(pairs):
        for t, u, k in finite.weights.isfinite().nonzero().tolist():
            w = u - lattice.band.start[b, t] if lattice.band else u
            expected[b, t, w, k] = masked.weights[t, u, k]
    assert_close(scores, expected, **EXACT)


@every_loss
def test_any_gradient_passes_back_through_the_scores(subject, backend):
    """Opposite gradients cancel in a node's softmax, and not at its classes."""
    lattice, logits = described(subject, (3, 2), (2, 1))
    shape = arc_scores(lattice, logits).shape
    signs = torch.tensor([1.0, -1] + [0] * (shape[3] - 2)).double()

    def probe(x, weights, backend):
        return (arc_scores(lattice, x, backend=backend) * weights.to(x)).sum((1, 2, 3))

    for weights in (signs, randn(*shape)):
        slope = partial(probe, weights=weights, backend="wavefront")
        assert torch.autograd.gradcheck(slope, logits.requires_grad_(), fast_mode=True)
        found = with_gradient(partial(slope, backend=backend), logits, backend)
        assert_close(found, with_gradient(slope, logits), **EXACT)


@every_loss
def test_entropy_and_expected_delay(subject, backend):
    check_entropy_and_delay(*described(subject, pad=1), backend)


def test_entropy_and_expected_delay_of_any_lattice(backend):
    on_random_lattices(lambda drawn: check_entropy_and_delay(*drawn, backend), backend)


def test_the_textbook_formula_for_entropy_has_its_gradient(backend):
    lattice, logits = described(SUBJECTS[0])

    def by_formula(scores):
        log_total, occupancy = sum_paths(lattice, scores, backend=backend)
        return log_total - (occupancy * scores).sum((1, 2, 3))

    scores = arc_scores(lattice, logits)
    expected = with_gradient(partial(entropy, lattice), scores)
    assert expected[1].abs().max() > 0.01
    assert_close(with_gradient(by_formula, scores, backend), expected, **EXACT)


def test_entropy_with_masked_arcs_no_path_and_overflow(backend):
    lattice, logits = described(SUBJECTS[0], (4, 4, 4), (2, 2, 2))
    scores = arc_scores(lattice, logits)
    scores[0, 1, 1], scores[1, :, 0, 1], scores[2, 0, 0, 0] = -math.inf, -math.inf, math.nan
    values, gradient = with_gradient(partial(entropy, lattice, backend=backend), scores, backend)
    nearly = with_gradient(partial(entropy, lattice), scores.clamp(min=-1e3))
    assert_close((values[0], gradient[0]), (nearly[0][0], nearly[1][0]), **EXACT)
    assert values[1] == 0 and not gradient[1].any()
    assert values[2].isnan() and gradient[2].isnan().any()


@every_loss
def test_entropy_in_single_precision_on_wide_fronts(subject, backend):
    small = backend == "cuda" and SIMULATED
    lattice, logits = described(subject, *(([9, 5], [6, 2]) if small else ([150, 41], [40, 17])))

    def ours(x, backend):
        return entropy(lattice, arc_scores(lattice, x, backend=backend), backend=backend)

    found = with_gradient(partial(ours, backend=backend), logits.float(), backend)
    expected = with_gradient(partial(ours, backend="wavefront"), logits)
    assert_close(found, expected, rtol=1e-5, atol=3e-5, check_dtype=False)


@every_loss
@pytest.mark.parametrize("scale", [0, 1, 100])
def test_best_paths_and_their_ties(subject, backend, scale):
    lattice, logits = described(subject, pad=1)
    # Sums of eighths are exact, so ties are true ones.
    arcs = (a._replace(bias=-1 / 8, delay_penalty=a.emits / 4) for a in lattice.arcs)
    scores = (scale * randn(*arc_scores(lattice, logits).shape)).round()
    check_best_paths(lattice._replace(arcs=tuple(arcs)), scores, backend)


def test_best_paths_of_any_lattice(backend):
    def check(drawn):
        check_best_paths(drawn[0], randn(*arc_scores(*drawn).shape), backend)

    on_random_lattices(check, backend)


def test_unnormalised_input_to_any_lattice(backend):
    def check(drawn):
        lattice, logits = drawn
        options = {"normalise": False, "backend": backend}
        expected, _ = by_walking(lattice, logits, normalise=False)
        for loss in (
            lambda x: lattice_loss(lattice, x, **options),
            lambda x: -sum_paths(lattice, arc_scores(lattice, x, **options), backend=backend)[0],
        ):
            x = logits.to(device_for(backend)).requires_grad_()
            losses = loss(x)
            found = losses.cpu(), torch.autograd.grad(losses.sum(), x)[0].cpu()
            assert_close(found, expected, **EXACT)

    on_random_lattices(check, backend)


@every_loss
def test_overflow_passes_through_the_steps(subject, backend):
    lattice, logits = described(subject, (3, 3), (1, 1))
    logits[0].view(-1)[2] = math.inf

    def loss(x):
        return -sum_paths(lattice, arc_scores(lattice, x, backend=backend), backend=backend)[0]

    losses, gradient = with_gradient(loss, logits, backend)
    assert losses[0].isnan() and gradient[0].isnan().any()
    assert losses[1].isfinite() and gradient[1].isfinite().all()


def test_a_lattice_edited_before_backward_gives_the_same_gradient(backend):
    lattice, logits = described(next(s for s in SUBJECTS if s.name == "pruned"))
    x = logits.to(device_for(backend)).requires_grad_()
    scores = arc_scores(lattice, x, backend=backend)
    total = (lattice_loss(lattice, x, backend=backend) + entropy(lattice, scores)).sum()
    before = torch.autograd.grad(total, x, retain_graph=True)
    for table in (lattice.frames, lattice.tops, lattice.band.start, lattice.arcs[1].classes):
        np.copyto(table, 1)
    assert_close(torch.autograd.grad(total, x), before, rtol=0, atol=0)


@pytest.mark.slow
@every_loss
def test_the_steps_inside_torch_compile(subject, backend):
    case = subject.case([3, 2], [2, 1])

    def loss(x):
        lattice = subject.lattice(replace(case, floats=[x]))
        return entropy(lattice, 2 * arc_scores(lattice, x, backend=backend), backend=backend)

    torch.compiler.reset()
    results = (
        with_gradient(f, case.floats[0], backend)
        for f in (loss, torch.compile(loss, backend="eager"))
    )
    assert_close(*results)


def test_torch_func_is_refused_with_the_reason(backend):
    logits, *batch = rnnt_edu.examples.random_batch(2, 3, 1, 4)

    def loss(x):
        return rnnt_edu.rnnt_loss(x, *batch, blank=0, backend=backend)

    with pytest.raises(RuntimeError, match="rnnt_loss cannot run inside torch.func"):
        torch.func.grad(loss)(logits.detach())
