"""The fused losses against their definition: a joiner in torch, and then the unfused loss."""

import math
from functools import partial

import pytest
import torch
import torch.nn.functional as F
from torch.profiler import profile
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint

import rnnt_edu
from rnnt_edu.examples import random_batch
from rnnt_edu.losses.fused import joiner, tiled
from rnnt_edu.losses.fused.hidden import ACTIVATIONS, HiddenLayer, new_dropout
from rnnt_edu.losses.fused.wavefront import fire
from rnnt_edu.losses.products import suits_onednn
from tests.contract import DTYPES, ENGINE_RUNGS, RUNGS, device_for, up_to

# Labels are 1..5, and the blanks and durations are among the other classes.
LOSSES = {
    "rnnt": {"blank": 0},
    "multiblank": {"blank": -1, "big_blank_durations": [3, 2], "sigma": 0.05},
    "tdt": {"blank": 0, "durations": [1, 0, 3], "sigma": 0.05},
}
every_loss = pytest.mark.parametrize("loss", LOSSES)
every_rung = pytest.mark.parametrize("backend", RUNGS)
engine_rungs = pytest.mark.parametrize("backend", ENGINE_RUNGS)
exactly = partial(assert_close, rtol=0, atol=1e-12)


@pytest.fixture
def tiles_of(monkeypatch):
    return lambda nodes: monkeypatch.setattr(joiner, "tile_size", lambda _: nodes)


def draw(B=3, T=4, U=2, V=9, D=5, dtype=torch.float64):
    generator = torch.Generator().manual_seed(0)
    shapes = (B, T, D), (B, U + 1, D), (V, D), (V,)
    inputs = [torch.randn(shape, generator=generator).to(dtype) for shape in shapes]
    return inputs, random_batch(B, T, U, 6, ragged=True)[1:]


def mask_for(shape, dropout):
    """What the next fused loss would multiply its hidden layer (B, T, U+1, D) by."""
    layer = HiddenLayer(None, None, "relu", new_dropout(dropout))
    nodes = torch.arange(math.prod(shape[:3])).view(shape[:3])
    return fire(layer, nodes, torch.ones(shape, dtype=torch.float64))


def logits_of(encoder_out, predictor_out, weight, bias, activation="tanh", dropout=0.0):
    hidden = getattr(F, activation)(encoder_out[:, :, None] + predictor_out[:, None])
    return F.linear(hidden * mask_for(hidden.shape, dropout).to(hidden), weight, bias)


def fused(loss):
    return partial(getattr(rnnt_edu, f"fused_{loss}_loss"), **LOSSES[loss])


def unfused(loss):
    def function(*batch, activation="tanh", dropout=0.0, **options):
        logits = logits_of(*batch[:4], activation, dropout)
        return getattr(rnnt_edu, f"{loss}_loss")(logits, *batch[4:], **LOSSES[loss] | options)

    return function


def run(function, inputs, rest, backend="auto", seed=0, **options):
    """The losses, and each input's gradient."""
    inputs = [x.detach().to(device_for(backend)).requires_grad_() for x in inputs]
    with torch.random.fork_rng([]):
        torch.manual_seed(seed)
        losses = function(*inputs, *rest, reduction="none", backend=backend, **options)
        upstream = torch.linspace(1, -2, len(losses)).to(losses)
        gradients = torch.autograd.grad(losses, inputs, upstream)
    return [x.detach().cpu() for x in (losses, *gradients)]


def assert_near(results, expected, tolerance):
    for ours, exact in zip(results, expected, strict=True):
        assert (ours - exact).norm() <= tolerance * exact.norm()


@every_rung
@pytest.mark.parametrize(
    "loss, options",
    [
        ("rnnt", {}),
        ("rnnt", {"activation": "relu", "topology": "modified"}),
        ("rnnt", {"fastemit_lambda": 0.3, "delay_penalty": 0.1, "clamp": 0.2, "dropout": 0.3}),
        ("multiblank", {"activation": "sigmoid", "fastemit_lambda": 0.3, "dropout": 0.3}),
        ("tdt", {"activation": "gelu", "fastemit_lambda": 0.3, "dropout": 0.3}),
    ],
    ids=str,
)
def test_matches_the_definition_in_tiny_tiles_and_ignores_padding(backend, loss, options, tiles_of):
    tiles_of(2)  # fewer nodes than a frame has
    inputs, rest = draw()
    expected = run(unfused(loss), inputs, rest, **options)
    inputs[0][~up_to(rest[1], 4)], inputs[1][~up_to(rest[2] + 1, 3)] = math.nan, math.inf
    exactly(run(fused(loss), inputs, rest, backend, **options), expected)


@engine_rungs
@every_loss
@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_activation_and_dtype(backend, loss, activation, dtype):
    inputs, rest = draw(B=1, T=3, U=1, dtype=dtype)
    expected = run(unfused(loss), [x.double() for x in inputs], rest, activation=activation)
    results = run(fused(loss), inputs, rest, backend, activation=activation)
    assert [x.dtype for x in results] == [torch.promote_types(dtype, torch.float32), *[dtype] * 4]
    assert_near(results, expected, max(16 * torch.finfo(dtype).eps, 1e-13))


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("dtype, error", [(torch.float32, 3e-7), (torch.float64, 1e-14)], ids=str)
def test_the_cpus_activations_over_their_whole_range(activation, dtype, error):
    from rnnt_edu.losses.fused import cpu

    far = torch.tensor([0, 40, -40, 1e4, -1e4, 1e30, -1e30])
    x = torch.cat([torch.linspace(-12, 12, 5000), far]).to(dtype).view(1, 1, -1)
    layer, node = HiddenLayer(x, x * 0, activation, new_dropout(0)), torch.tensor([0])
    slopes = [torch.zeros_like(x), torch.zeros_like(x)]
    cpu.spread(layer, node, torch.ones_like(x[0]), slopes)
    exact = x.double().clone().requires_grad_()
    values = ACTIVATIONS[activation](exact)
    values.sum().backward()
    close = partial(assert_close, rtol=error, atol=error, check_dtype=False)
    close(cpu.activate(layer, node), values[0])
    close(slopes, [exact.grad, exact.grad])


@engine_rungs
@every_loss
def test_axes_longer_than_any_utterance_and_inputs_that_are_views(backend, loss):
    inputs, _ = draw(B=2)
    rest = [[1, 2]] * 2, [3, 2], [0, 0 if loss == "rnnt" else 1]
    expected = run(unfused(loss), inputs, rest)
    views = [torch.stack([x, x], -1)[..., 0] for x in inputs]
    exactly(run(fused(loss), views, rest, backend), expected)


@every_loss
def test_gradcheck_with_no_bias_and_dropout(loss):
    inputs, rest = draw(B=2)

    def function(*inputs):
        with torch.random.fork_rng([]):
            return fused(loss)(*inputs, None, *rest, activation="gelu", dropout=0.25)

    assert torch.autograd.gradcheck(function, [x.requires_grad_() for x in inputs[:3]])


@engine_rungs
@pytest.mark.parametrize("trained", range(4))
def test_all_inputs_but_one_are_frozen(backend, trained):
    inputs, rest = draw(B=1)
    expected = run(unfused("tdt"), inputs, rest)[1 + trained]
    inputs = [x.to(device_for(backend)) for x in inputs]
    inputs[trained].requires_grad_()
    fused("tdt")(*inputs, *rest, backend=backend).backward()
    exactly(inputs[trained].grad.cpu(), expected)


@engine_rungs
def test_no_gradient_is_wanted_or_it_is_wanted_twice(backend):
    inputs, rest = draw(B=1)
    expected = run(unfused("rnnt"), inputs, rest)
    inputs = [x.to(device_for(backend)) for x in inputs]
    with torch.inference_mode():
        exactly(fused("rnnt")(*inputs, *rest, backend=backend).cpu(), expected[0][0])
    loss = fused("rnnt")(*(x.requires_grad_() for x in inputs), *rest, backend=backend)
    for _ in range(2):
        gradients = torch.autograd.grad(loss, inputs, retain_graph=True)
        exactly([x.cpu() for x in gradients], expected[1:])
    with pytest.raises(RuntimeError, match="no second derivative"):
        torch.autograd.grad(loss, inputs, create_graph=True)


@every_rung
@pytest.mark.parametrize(
    "loss, options",
    [("rnnt", {"topology": "modified"}), ("multiblank", {}), ("tdt", {"durations": [1, 2, 3]})],
    ids=str,
)
def test_no_path_empty_target_masked_class_and_overflow(backend, loss, options):
    inputs, _ = draw(B=4)
    inputs[3][5], inputs[0][2, 1, 0] = -math.inf, math.nan
    rest = [[1, 5], *[[1, 2]] * 3], [1, 4, 4, 3], [2, 0, 1, 2]
    losses, to_encoder, _, to_weight, _ = run(fused(loss), inputs, rest, backend, **options)
    expected = run(unfused(loss), inputs, rest, **options)
    assert losses[0] == math.inf and losses[2].isnan() and to_weight.isnan().any()
    assert not to_encoder[0].any() and to_encoder[2].isnan().all()
    exactly([losses[[1, 3]], to_encoder[[1, 3]]], [x[[1, 3]] for x in expected[:2]])


@engine_rungs
@pytest.mark.parametrize("zero_infinity", [False, True])
def test_a_batch_with_no_path_at_all(backend, zero_infinity):
    inputs, _ = draw(B=1)
    options = {"topology": "modified", "zero_infinity": zero_infinity}
    losses, *gradients = run(fused("rnnt"), inputs, ([[1, 2]], [1], [2]), backend, **options)
    assert losses == (0 if zero_infinity else math.inf)
    assert not any(gradient.any() for gradient in gradients)


@engine_rungs
@pytest.mark.parametrize("loss, dtype", [("rnnt", torch.float16), ("tdt", torch.bfloat16)], ids=str)
def test_autocast(backend, loss, dtype):
    inputs, rest = draw(dtype=torch.float32)
    inputs[0] = inputs[0].to(dtype)
    expected = run(unfused(loss), [x.float() for x in inputs], rest)
    with torch.autocast(device_for(backend), dtype):
        results = run(fused(loss), inputs, rest, backend)
    assert [x.dtype for x in results] == [torch.float32, dtype, *[torch.float32] * 3]
    # A CPU's products stay in float32.
    assert_near(results[2:], expected[2:], 1e-5 if device_for(backend) == "cpu" else 0.05)


@every_loss
def test_skipped_nodes_cost_no_more_than_the_bound(loss, monkeypatch):
    monkeypatch.setitem(tiled.SKIPPED, torch.float64, 1e-3)
    inputs, rest = draw(B=1, T=40, U=15)
    inspect = getattr(rnnt_edu, f"inspect_{loss}")
    occupancy = inspect(logits_of(*inputs), *rest, **LOSSES[loss])[0].node_occupancy
    # The bias's gradient is the sum of the logits' gradients.
    ours, exact = (run(f(loss), inputs, rest, fastemit_lambda=0.5)[4] for f in (fused, unfused))
    bound = (2 * 1.5 + 2 * (loss == "tdt")) * occupancy[occupancy < 1e-3].sum()
    assert 1e-5 < (ours - exact).abs().sum() <= bound


@every_loss
@pytest.mark.parametrize("V", [30, 200])
def test_float32_is_accurate_and_never_holds_the_logits(loss, V):
    """Whole tiles, on all threads, and a backward pass that skips nodes and so cuts other tiles."""
    inputs, rest = draw(B=2, T=200, U=60, V=V, D=200, dtype=torch.float32)
    inputs[2] /= 15
    with profile(profile_memory=True) as profiler:
        results = run(fused(loss), inputs, rest, dropout=0.1)
    assert 0 < max(event.self_cpu_memory_usage for event in profiler.events()) < 2 * 200 * 61 * 200
    assert_near(results, run(unfused(loss), [x.double() for x in inputs], rest, dropout=0.1), 1e-5)


def test_onednn_sees_few_shapes_and_can_be_turned_off(tiles_of):
    """It keeps code for every shape that it meets, which would grow with each new batch."""
    tiles_of(8)

    def shapes():
        with profile(record_shapes=True) as profiler:
            for T in range(5, 12):
                run(fused("rnnt"), *draw(T=T, dtype=torch.float32))
        return {str(e.input_shapes) for e in profiler.events() if e.name.startswith("mkldnn::")}

    assert len(shapes()) == 3 * suits_onednn(torch.ones(1, 1))
    with torch.backends.mkldnn.flags(enabled=False, allow_tf32=None):
        assert not shapes()


@pytest.mark.parametrize("dropout", [0.1, 0.5])
def test_the_mask_looks_like_independent_draws(dropout):
    """Each statistic is scaled to be a standard normal, if the draws are independent."""
    nodes, D = 2048, 256
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        mask, following = (mask_for((1, 1, nodes, D), dropout)[0, 0] for _ in range(2))
    assert mask.unique().tolist() == [0, 1 / (1 - dropout)]
    z, following = ((x - 1) / math.sqrt(dropout / (1 - dropout)) for x in (mask, following))
    squares = z[1:, 1:] * z[1:, :-1] * z[:-1, 1:] * z[:-1, :-1]
    for values in z, z * following, squares:
        assert abs(values.sum()) / math.sqrt(values.numel()) < 4
    for x in z, z.T:
        first, second = torch.triu_indices(len(x), len(x), 1)
        for sums in x.sum(1), (x @ x.T)[first, second]:
            scores = sums / math.sqrt(x.shape[1])
            assert abs(scores.std() - 1) < 4 / math.sqrt(len(scores)) + 0.01
            assert scores.abs().max() < 8


def test_dropout_follows_the_seed_and_uses_it_only_when_on():
    inputs, rest = draw()
    first, again, other = (run(fused("rnnt"), inputs, rest, seed=s, dropout=0.5) for s in (1, 1, 2))
    assert_close(first, again, rtol=0, atol=0)
    assert (first[0] != other[0]).all()
    state = torch.get_rng_state()
    fused("rnnt")(*inputs, *rest)
    assert torch.get_rng_state().equal(state)
    assert fused("rnnt")(*inputs, *rest, dropout=0.5) != fused("rnnt")(*inputs, *rest, dropout=0.5)


@engine_rungs
def test_dropping_everything_leaves_the_bias(backend):
    inputs, rest = draw(B=1)
    losses, *gradients, _ = run(fused("rnnt"), inputs, rest, backend, dropout=1)
    exactly(losses, run(unfused("rnnt"), [*inputs[:2], inputs[2] * 0, inputs[3]], rest)[0])
    assert not any(gradient.any() for gradient in gradients)


@engine_rungs
@pytest.mark.parametrize("use_reentrant", [False, True])
def test_dropout_under_activation_checkpointing(backend, use_reentrant):
    inputs, rest = draw(B=1)
    expected = run(unfused("tdt"), inputs, rest, dropout=0.5)
    inputs = [x.to(device_for(backend)).requires_grad_() for x in inputs]
    function = partial(fused("tdt"), dropout=0.5, backend=backend)
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        loss = checkpoint(function, *inputs, *rest, use_reentrant=use_reentrant)
        torch.rand(3)  # the rest of a model moves the generator on
        loss.backward()
    exactly([x.grad.cpu() for x in inputs], expected[1:])


@every_loss
@pytest.mark.parametrize(
    "index, shape, message",
    [
        (1, (3, 2, 5), r"predictor_out has 2 label positions.*U and not U\+1"),
        (1, (3, 3, 4), "predictor_out has shape"),
        (2, (5, 9), "weight has shape"),
    ],
)
def test_bad_shapes(loss, index, shape, message):
    inputs, rest = draw()
    inputs[index] = torch.zeros(shape)
    with pytest.raises(ValueError, match=message):
        fused(loss)(*inputs, *rest)


@every_loss
@pytest.mark.parametrize(
    "name, value",
    [
        ("dropout", -0.1),
        ("dropout", 10),
        ("dropout", math.nan),
        ("activation", "swish"),
        ("backend", "triton"),
        ("reduction", "average"),
    ],
)
def test_bad_options(loss, name, value):
    inputs, rest = draw()
    with pytest.raises(ValueError, match=f"{name} is"):
        fused(loss)(*inputs, *rest, **{name: value})
