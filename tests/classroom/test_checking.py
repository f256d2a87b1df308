"""What all checks share. test_solutions.py tries each exercise's own."""

import inspect

import pytest
import torch
from numba import cuda

from rnnt_edu.classroom.checking import Mistake, compare
from rnnt_edu.classroom.exercises import cuda_kernel
from rnnt_edu.classroom.exercises.trials import draw_sizes, exercise
from rnnt_edu.lattice.cuda.device import SIMULATED


@exercise
def check(answer, seed):
    """Ones."""
    T, U = draw_sizes(seed, T=(3, 90), U=(3, 90))
    compare("alpha", answer(T, U), torch.ones(T, U), axes="tu")


def unsolved(T, U):
    raise NotImplementedError


def wrong_corner(T, U):
    alpha = torch.ones(T, U)
    alpha[2:, 1:] = 5
    return alpha


def crashes(T, U):
    return T // 0


def knows_the_fixed_inputs(T, U):
    known = [draw_sizes(seed, T=(3, 90), U=(3, 90)) for seed in range(3)]
    return torch.ones(T, U) * ([T, U] in known)


@pytest.mark.parametrize(
    "answer, verdict",
    [
        (torch.ones, "✓ Correct in 5 trials."),
        (lambda T, U: [torch.ones(U, requires_grad=True)] * T, "✓"),
        (unsolved, "Not attempted yet."),
        (wrong_corner, "✗ alpha[t=2, u=1] is 5; expected 1. It is the first of"),
        (lambda T, U: None, "✗ Your function returned None"),
        (lambda T, U: torch.ones(T), "✗ alpha has shape"),
        (knows_the_fixed_inputs, "is 0; expected 1"),
        (crashes, "in: return T // 0\n  given: 79, 10"),
        (lambda T: 1, "✗ Your code raised TypeError"),
        (lambda T, U: torch.ones(T, U).long().softmax(0), "✗ Your code raised"),
    ],
)
def test_verdicts(answer, verdict, capsys):
    check(answer)
    assert verdict in capsys.readouterr().out


def test_a_check_owns_its_errors(capsys):
    exercise(lambda answer, seed: answer(2, 2).no_such_method())(torch.ones)
    verdict = capsys.readouterr().out
    assert verdict.startswith("The check itself failed") and "no_such_method" in verdict


def test_an_endless_answer_can_be_interrupted():
    def interrupted(T, U):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        check(interrupted)


def test_help_shows_how_to_call_a_check():
    assert list(inspect.signature(check).parameters) == ["answer"]
    assert (check.__name__, check.__doc__) == ("check", "Ones.")


def test_numbers_that_differ_are_not_printed_alike():
    with pytest.raises(Mistake, match=r"x is 1000\.001; expected 1000\."):
        compare("x", 1000.001, 1000.0, tolerance=1e-7)


@pytest.mark.skipif(not SIMULATED, reason="a GPU raises nothing")
def test_a_kernel_that_raises_has_its_line_named(capsys):
    @cuda.jit
    def kernel(logits, out):
        out[0] = 1 // 0

    cuda_kernel.normaliser_kernel(kernel)
    assert "in: out[0] = 1 // 0" in capsys.readouterr().out
