"""What every lattice loss promises, on every rung."""

import inspect
import math
from dataclasses import replace

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.testing import assert_close

from tests.contract import ENGINE_RUNGS, RUNGS, SIMULATED, SUBJECTS, device_for, up_to

pytestmark = pytest.mark.parametrize("subject", SUBJECTS, ids=repr)
every_rung = pytest.mark.parametrize("backend", RUNGS)
EXACT = {"rtol": 1e-10, "atol": 1e-10}
SINGLE = {"rtol": 1e-5, "atol": 1e-5, "check_dtype": False}


def ragged(subject, **options):
    return subject.case([4, 3, 4], [2, 1, 0], **options)


@st.composite
def batches(draw):
    sizes = draw(st.lists(st.tuples(st.integers(1, 4), st.integers(0, 3)), min_size=1, max_size=3))
    options = {
        "labels": draw(st.integers(1, 20)),
        "pad": draw(st.integers(0, 1)),
        "seed": draw(st.integers(0, 2**16)),
        "blank_last": draw(st.booleans()),
    }
    return [list(column) for column in zip(*sizes)], options


@pytest.mark.parametrize("backend", RUNGS[1:])
def test_agrees_with_enumeration(subject, backend):
    @settings(max_examples=6 if backend == "cuda" and SIMULATED else 30)
    @given(batches(), st.booleans())
    def check(batch, shaped):
        case = subject.case(*batch[0], **batch[1])
        options = subject.gradient_options if shaped else {}
        upstream = torch.linspace(-1, 2, len(case.frames))
        expected = subject.run(case, "paths", upstream, **options)
        assert_close(subject.run(case, backend, upstream, **options), expected, **EXACT)

    check()


@pytest.mark.parametrize("backend", ENGINE_RUNGS[1:])
def test_fronts_wider_than_a_vector_or_a_block(subject, backend):
    small = backend == "cuda" and SIMULATED
    case = subject.case(*(([9, 5], [6, 2]) if small else ([90, 41, 70], [40, 17, 33])), labels=37)
    expected = subject.run(case, "wavefront")
    assert_close(subject.run(case.map(torch.Tensor.float), backend), expected, **SINGLE)


@every_rung
def test_gradcheck(subject, backend):
    case = subject.case([3, 2], [1, 1], labels=2)
    case = case.map(lambda x: x.to(device_for(backend)).requires_grad_())

    def loss(*floats):
        return subject.loss(replace(case, floats=floats), backend=backend)

    assert torch.autograd.gradcheck(loss, case.floats, fast_mode=True, nondet_tol=1e-12)


@settings(max_examples=15)
@given(batch=batches())
def test_alpha_meets_beta_and_flow_is_conserved(subject, batch):
    case = subject.case(*batch[0], **batch[1])
    for lattice, loss in zip(subject.inspections(case), subject.loss(case, backend="paths")):
        at_end = lattice.alpha[-1, -lattice.end_rows :].logsumexp(0)
        assert_close((at_end, lattice.beta[0, 0]), (-loss, -loss), **EXACT)
        outflow, inflow = lattice.arc_occupancy.sum(-1), torch.zeros_like(lattice.alpha)
        for t, u, k in lattice.arc_occupancy.nonzero().tolist():
            arc = lattice.arcs[k]
            inflow[t + arc.dt, u + arc.du] += lattice.arc_occupancy[t, u, k]
        inflow[0, 0] = float(loss.isfinite())
        assert_close(inflow, lattice.node_occupancy, **EXACT)
        assert_close(outflow[:-1], lattice.node_occupancy[:-1], **EXACT)
        assert_close(inflow[-1].sum(), inflow[0, 0], **EXACT)


@every_rung
@pytest.mark.parametrize("sizes", [([3, 2], [0, 0]), ([1, 1], [0, 1]), ([3], [7])], ids=str)
def test_empty_targets_one_frame_and_more_labels_than_frames(subject, backend, sizes):
    case = subject.case(*sizes)
    losses, *gradients = subject.run(case, backend)
    expected = [-lattice.log_likelihood for lattice in subject.inspections(case)]
    assert losses.tolist() == pytest.approx(expected)
    assert losses[case.lengths == 0].isfinite().all()
    assert all(gradient.isfinite().all() for gradient in gradients)


@pytest.mark.parametrize("lengths", [[2, 1, 0], [0, 0, 0]], ids=str)
def test_reductions(subject, lengths):
    case = subject.case([4, 3, 4], lengths)
    losses = subject.loss(case)
    expected = {
        "sum": losses.sum(),
        "mean_batch": losses.sum() / 3,
        "mean": (losses / case.lengths.clamp(min=1)).sum() / 3,
        "mean_volume": losses.sum() / max(sum(lengths), 1),
    }
    assert_close({name: subject.loss(case, reduction=name) for name in expected}, expected)
    if subject.module:
        keywords = dict(case.keywords)
        module = subject.module(blank=keywords.pop("blank"), **subject.options)
        assert_close(module(*case.floats, *case.integers(), **keywords), expected["mean_batch"])


def test_the_module_spells_out_the_functions_options(subject):
    if subject.module:
        options = inspect.signature(subject.function).parameters.values()
        expected = [p for p in options if p.kind is p.KEYWORD_ONLY and p.name != "band"]
        assert list(inspect.signature(subject.module).parameters.values()) == expected


@every_rung
def test_unnormalised_input(subject, backend):
    if "normalise" not in inspect.signature(subject.function).parameters:
        pytest.skip("this loss always normalises")
    case = ragged(subject, pad=1).map(lambda x: 0.5 * x.log_softmax(-1)).fill_padding(math.nan)
    options = {"normalise": False} | subject.gradient_options
    found = subject.run(case, backend, **options)
    assert_close(found, subject.run(case, "paths", **options), **EXACT)
    assert (found[1] <= 0).all()  # no softmax pushes back
    normalised = case.map(lambda x: x.log_softmax(-1))
    losses = subject.run(normalised, backend, normalise=False)[0]
    assert_close(losses, subject.loss(case), **EXACT)
    assert not torch.allclose(losses, found[0])
    case.floats[0][0].view(-1)[0] = math.inf
    losses, gradient = subject.run(case, backend, normalise=False)
    assert losses.isnan().tolist() == [True, False, False] and gradient[0].isnan().any()


@every_rung
@pytest.mark.parametrize("junk", [math.nan, math.inf])
def test_padding_is_ignored(subject, backend, junk):
    case = ragged(subject, pad=2)
    real_labels = up_to(case.lengths, case.targets.shape[1])
    targets = case.targets.masked_fill(~real_labels, -1 if math.isnan(junk) else 10**9)
    result = subject.run(replace(case.fill_padding(junk), targets=targets), backend)
    assert_close(result, subject.run(case, "loops"), **EXACT)
    assert all((gradient[~real] == 0).all() for gradient, real in zip(result[1:], case.real))


@every_rung
def test_masked_classes_and_dead_nodes(subject, backend):
    case = subject.case([4, 4, 4], [2, 2, 2], labels=6)
    case = replace(case, targets=torch.tensor([[0, 1]] * 3))
    x = case.floats[0]
    x[..., 3:5] = -math.inf  # classes that nobody uses
    x[0, 1, ..., 0] = -math.inf  # some of the first label's arcs
    x[1, 1].view(-1, x.shape[-1])[-1] = -math.inf  # a whole row
    result = subject.run(case, backend)
    assert result[0][[0, 2]].isfinite().all() and not result[0].isnan().any()
    assert (result[1][x == -math.inf] == 0).all()
    assert_close(result, subject.run(case, "paths"), **EXACT)
    # Far below the rest is as good as masked, where the row has something else.
    nearly = subject.run(case.map(lambda x: x.clamp(min=-1e3)), "loops")
    assert_close([r[[0, 2]] for r in result], [r[[0, 2]] for r in nearly], **EXACT)


@every_rung
@pytest.mark.parametrize("zero_infinity", [False, True])
def test_no_path(subject, backend, zero_infinity):
    T, U = subject.no_path or (2, 1)
    case = subject.case([T, 4], [U, 1])
    if not subject.no_path:
        case.floats[0][0, ..., case.targets[0, 0]] = -math.inf
    losses, *gradients = subject.run(case, backend, zero_infinity=zero_infinity)
    assert losses[0] == (0 if zero_infinity else math.inf) and losses[1].isfinite()
    for gradient in gradients:
        assert (gradient[0] == 0).all() and gradient[1].isfinite().all() and gradient[1].any()


@every_rung
@pytest.mark.parametrize("junk", [math.nan, math.inf])
def test_overflow_shows_in_its_own_utterance(subject, backend, junk):
    case = subject.case([4, 4, 3], [2, 2, 1], labels=5)
    case = replace(case, targets=torch.tensor([[0, 1]] * 3))
    clean = subject.run(case, "loops")
    for x, real in zip(case.floats, case.real):
        for b, column in [(0, 3), (1, -1)]:  # a class that no arc reads, and the last column
            rows = real[b].nonzero()
            # In frame 0, the highest row: a node that some topologies never reach.
            x[(b, *rows[rows[:, 0] == 0][-1].tolist(), column)] = junk
        result = subject.run(case, backend, zero_infinity=True)
        assert result[0][:2].isnan().all()
        for gradient, mask in zip(result[1:], case.real):
            assert gradient[0].isnan().any() and gradient[1].isnan().any()
            assert (gradient[~mask] == 0).all()
        assert_close([r[2] for r in result], [r[2] for r in clean], **EXACT)
        x.nan_to_num_(0.0, 0.0)


@every_rung
@pytest.mark.parametrize("scale, shift", [(1, 1e4), (3e3, 0), (30, 0)])
def test_large_logits(subject, backend, scale, shift):
    case = ragged(subject).map(lambda x: (x * scale + shift).float())
    expected = subject.run(case.map(torch.Tensor.double), "loops")
    assert_close(subject.run(case, backend), expected, **SINGLE)


@every_rung
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
def test_half_precision(subject, backend, dtype):
    case = ragged(subject, labels=11).map(lambda x: x.to(dtype))
    expected = subject.run(case.map(torch.Tensor.double), "loops")
    with torch.autocast(device_for(backend), dtype):
        losses, *gradients = subject.run(case, backend)
    assert losses.dtype == torch.float32
    assert_close(losses, expected[0], **SINGLE)
    rounded = [gradient.to(dtype) for gradient in expected[1:]]
    assert_close(gradients, rounded, rtol=torch.finfo(dtype).eps, atol=1e-6)


@every_rung
def test_any_strides_and_integer_types(subject, backend):
    case = ragged(subject)
    strided = case.map(lambda x: x.transpose(0, -1).contiguous().transpose(0, -1))
    targets = case.targets.int().repeat_interleave(2, 1)[:, ::2]
    odd = replace(strided, targets=targets, frames=case.frames.tolist(), lengths=case.lengths.int())
    assert_close(subject.run(odd, backend), subject.run(case, "loops"), **EXACT)
    # Contiguous, but starting part of the way into its storage.
    offset = case.map(lambda x: torch.cat([x.new_zeros(1), x.flatten()])[1:].view(x.shape))
    assert_close(subject.run(offset, backend), subject.run(case, "loops"), **EXACT)


@every_rung
def test_backward_twice_no_grad_and_inputs_unchanged(subject, backend):
    case = ragged(subject).map(lambda x: x.to(device_for(backend)).requires_grad_())
    before = [x.detach().clone() for x in (*case.floats, *case.integers())]
    losses = subject.loss(case, backend=backend)
    first = torch.autograd.grad(losses.sum(), case.floats, retain_graph=True)
    second = torch.autograd.grad(2 * losses.sum(), case.floats)
    assert_close(second, tuple(2 * gradient for gradient in first), **EXACT)
    for mode in (torch.no_grad, torch.inference_mode):
        with mode():
            assert_close(subject.loss(case, backend=backend), losses.detach(), **EXACT)
    assert_close([x.detach() for x in (*case.floats, *case.integers())], before, rtol=0, atol=0)


@every_rung
def test_second_derivative_is_refused(subject, backend):
    case = ragged(subject).map(lambda x: x.to(device_for(backend)).requires_grad_())
    with pytest.raises(RuntimeError, match="no second derivative"):
        torch.autograd.grad(
            subject.loss(case, backend=backend).sum(), case.floats, create_graph=True
        )


@pytest.mark.slow
def test_inside_torch_compile(subject):
    case = ragged(subject).map(torch.Tensor.requires_grad_)

    def step(*floats):
        return subject.loss(replace(case, floats=[2 * x for x in floats]), reduction="mean") + 1

    torch.compiler.reset()
    results = [
        function(*case.floats) for function in (step, torch.compile(step, backend="aot_eager"))
    ]
    assert_close(*((loss, *torch.autograd.grad(loss, case.floats)) for loss in results))


@pytest.mark.parametrize("backend", ["cuda"])
def test_teaching_kernel(subject, backend):
    if not subject.teaching_kernel:
        pytest.skip("a variant of a loss whose kernel is tested")
    case = subject.case([5, 3, 1, 2], [3, 1, 0, 4], pad=1)
    result = subject.run_teaching_kernel(case, device_for(backend))
    assert_close(result, subject.run(case, "paths"), **EXACT)


BAD_INPUT = [
    ({"frames": [4, 0, 4]}, ValueError, r"logit_lengths\[1\] is 0 .*at least 1"),
    ({"frames": [4, 3, 5]}, ValueError, r"logit_lengths\[2\] is 5 .*at most 4"),
    ({"frames": [4, 3]}, ValueError, r"logit_lengths has shape \(2,\)"),
    ({"frames": [4.0, 3.0, 4.0]}, TypeError, "logit_lengths has dtype float"),
    ({"lengths": [2, -1, 0]}, ValueError, r"target_lengths\[1\] is -1"),
    ({"lengths": [3, 1, 0]}, ValueError, r"target_lengths\[0\] is 3 .*at most 2"),
    ({"targets": [[0, 1], [99, 0], [0, 0]]}, ValueError, r"targets\[1, 0\] is 99 .*out of range"),
    ({"targets": [[0, -1], [0, 0], [0, 0]]}, ValueError, r"targets\[0, 1\] is -1"),
    ({"targets": [[0, 4], [0, 0], [0, 0]]}, ValueError, r"targets\[0, 1\] is 4 .*a blank"),
    ({"targets": [[0, 1], [0], []]}, ValueError, "targets has rows of different lengths"),
    ({"targets": [0, 1]}, ValueError, r"targets has shape \(2,\)"),
    ({"targets": torch.zeros(3, 2)}, TypeError, "targets has dtype torch.float32"),
]


@pytest.mark.parametrize("change, error, message", BAD_INPUT)
def test_bad_targets_and_lengths(subject, change, error, message):
    with pytest.raises(error, match=message):
        subject.loss(replace(ragged(subject), **change))


@pytest.mark.parametrize(
    "option", [{"blank": 99}, {"blank": -99}, {"reduction": "avg"}, {"backend": "c"}]
)
def test_bad_options(subject, option):
    [(name, value)] = option.items()
    with pytest.raises(ValueError, match=f"{name} is {value!r}; expected"):
        subject.loss(ragged(subject), **option)


def test_bad_logits(subject):
    with pytest.raises(TypeError, match="has dtype torch.int64"):
        subject.loss(ragged(subject).map(torch.Tensor.long))
    with pytest.raises(ValueError, match=r"has shape .*expected \(B, T"):
        subject.loss(ragged(subject).map(lambda x: x[0]))


def test_negative_blank_counts_from_the_last_class(subject):
    case = ragged(subject)
    assert_close(subject.loss(case, blank=-1), subject.loss(case))


def test_paths_refuses_a_large_lattice(subject):
    with pytest.raises(ValueError, match="at most 100,000 paths, but utterance 1"):
        subject.loss(subject.case([2, 60], [1, 20]), backend="paths")
