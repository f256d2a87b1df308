"""Greedy search with big blanks and with durations."""

import pytest
import torch

from rnnt_edu.speech import Utterance, beam_search, collate, greedy_search, inspect_utterance

SKIPPERS = [
    ("multiblank", {}),
    ("multiblank", {"big_blank_durations": (3, 2)}),
    ("multiblank", {"big_blank_durations": ()}),
    ("tdt", {}),
    ("tdt", {"durations": (3, 0, 1)}),
    ("tdt", {"durations": (1, 2)}),
]


def favour(model, *columns):
    for column in columns:
        model.joiner.output.bias.data[model.moves.columns.index(column)] = 50


@pytest.mark.parametrize(("loss", "changes"), SKIPPERS)
@pytest.mark.parametrize("seed", range(4))
def test_the_trace_is_a_path_of_locally_best_arcs_in_the_lattice(tiny, seed, loss, changes):
    model, features = tiny(seed, loss, **changes), torch.randn(23, 13)
    result = greedy_search(model, features, max_symbols=2)
    lattice = inspect_utterance(model, features, result.text)
    kinds = [(arc.dt, arc.du) for arc in lattice.arcs]
    t = u = total = 0
    for step, dt in zip(result.trace, result.durations, strict=True):
        assert (step.t, step.u) == (t, u)
        du = int(not model.moves.columns[step.token].startswith("∅"))
        k = kinds.index((dt, du))
        assert lattice.classes[u, k] == step.token
        assert step.capped or lattice.weights[t, u, k] == lattice.weights[t, u].max()
        t, u, total = t + dt, u + du, total + float(lattice.weights[t, u, k])
    assert (t, u) == (12, len(result.text))
    assert result.log_prob == pytest.approx(total, abs=1e-4)
    assert result.log_prob <= lattice.log_likelihood + 1e-4


@pytest.mark.parametrize(("loss", "columns"), [("multiblank", ["∅4"]), ("tdt", ["∅", "+4"])])
def test_skipped_frames_cost_no_joiner_calls(tiny, loss, columns):
    model, calls = tiny(0, loss), []
    favour(model, *columns)
    with model.joiner.register_forward_hook(lambda *_: calls.append(1)):
        result = greedy_search(model, torch.randn(24, 13))
    assert (result.text, result.durations) == ("", (4, 4, 4))
    assert result.decode_steps == len(calls) == 3


@pytest.mark.parametrize(("loss", "columns"), [("multiblank", ["∅8"]), ("tdt", ["a", "+4"])])
@pytest.mark.parametrize("frames", [1, 4, 9])
def test_a_favourite_move_never_overshoots(tiny, loss, columns, frames):
    model = tiny(0, loss)
    favour(model, *columns)
    result = greedy_search(model, torch.randn(2 * frames, 13))
    assert sum(result.durations) == frames
    assert model.moves.columns[result.trace[-1].token].startswith("∅")


def test_a_tdt_blank_of_duration_zero_is_never_taken(tiny):
    model = tiny(0, "tdt")
    favour(model, "∅", "+0")
    result = greedy_search(model, torch.randn(12, 13))
    assert all(d > 0 for step, d in zip(result.trace, result.durations) if step.token == 0)


def test_the_cap_counts_only_labels_that_stay_in_one_frame(tiny):
    model = tiny(0, "tdt")
    favour(model, "b", "+1")
    assert greedy_search(model, torch.randn(12, 13), max_symbols=1).text.startswith("bbbbb")


@pytest.mark.parametrize("loss", ["multiblank", "tdt"])
def test_sigma_is_a_price_in_training_only(tiny, loss):
    free, priced = (tiny(0, loss, sigma=sigma) for sigma in (0.0, 0.5))
    features = torch.randn(1, 13)  # one frame has one path: "a", "b" and a blank
    batch = collate([Utterance(features, "ab")], free.vocabulary)
    difference = priced.loss(batch)["loss"] - free.loss(batch)["loss"]
    assert difference.item() == pytest.approx(3 * 0.5 / 2, abs=1e-4)
    first, second = (inspect_utterance(m, features, "ab").log_likelihood for m in (free, priced))
    assert first == second


@pytest.mark.parametrize(("loss", "changes"), SKIPPERS)
def test_a_wide_beam_sums_the_skipping_lattice(tiny, loss, changes):
    model, features = tiny(0, loss, **changes), torch.randn(8, 13)
    beam = beam_search(model, features, width=1000, max_symbols=2)
    short = [h for h in beam if len(h.text) < 2]  # the cap removes none of their paths
    assert {h.text for h in short} == {"", "a", "b"}
    for h in short:
        exact = inspect_utterance(model, features, h.text).log_likelihood
        assert h.log_prob == pytest.approx(exact, abs=1e-4)
