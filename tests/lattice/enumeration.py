"""Random lattices, and what the engine should say of any lattice, from a list of all its paths."""

import numpy as np
import torch
from hypothesis import strategies as st

from rnnt_edu.lattice import NO_ARC, Arc, Band, Lattice


def randn(*shape, seed=0):
    return torch.randn(shape, dtype=torch.float64, generator=torch.Generator().manual_seed(seed))


def class_of(arc, b, u):
    return int(arc.classes if np.ndim(arc.classes) == 0 else arc.classes[b][u])


def paths_of(lattice, b, t=0, u=0):
    """Every path on from (t, u), as steps (t, u, w, k), in the order of the lattice's arcs."""
    T, top = int(lattice.frames[b]), int(lattice.tops[b])
    w = u - int(lattice.band.start[b][t]) if lattice.band and t < T else u
    if t == T and top - lattice.end_rows < u <= top:
        yield []
    if t >= T or u > top or (lattice.band and not 0 <= w < lattice.band.width):
        return
    for k, arc in enumerate(lattice.arcs):
        if class_of(arc, b, u) != NO_ARC and (arc.may_end or t + arc.dt < T):
            for rest in paths_of(lattice, b, t + arc.dt, u + arc.du):
                yield [(t, u, w, k), *rest]


def bias_of(lattice, b, t, k):
    arc = lattice.arcs[k]
    return arc.bias + arc.delay_penalty * ((int(lattice.frames[b]) - 1) / 2 - t)


def log_prob_of(lattice, logits, b, step, normalise=True):
    t, u, w, k = step
    row, arc = logits[b, t] if logits.ndim == 3 else logits[b, t, w], lattice.arcs[k]
    if normalise:
        split = len(row) - lattice.duration_columns
        row = torch.cat([row[:split].log_softmax(0), row[split:].log_softmax(0)])
    return row[class_of(arc, b, u)] + (0 if arc.duration_class is None else row[arc.duration_class])


def walk(lattice, logits, b, normalise=True):
    """The log-weight of every path."""
    for path in paths_of(lattice, b):
        yield sum(
            log_prob_of(lattice, logits, b, step, normalise) + bias_of(lattice, b, step[0], step[3])
            for step in path
        )


def by_walking(lattice, logits, normalise=True):
    """The losses and their gradient, and each utterance's paths' log-weights."""
    logits = logits.detach().requires_grad_()
    paths = [list(walk(lattice, logits, b, normalise)) for b in range(len(logits))]
    no_path = logits.new_tensor(torch.inf)
    losses = torch.stack([-torch.stack(p).logsumexp(0) if p else no_path for p in paths])
    gradient = torch.autograd.grad(losses.sum() + 0 * logits.sum(), logits)[0]
    return (losses.detach(), gradient), paths


@st.composite
def lattices(draw):
    """Any arcs, masks, band, end rows and softmaxes, in any combination."""
    seed = draw(st.integers(0, 2**16))
    random = np.random.default_rng(seed)
    frames, tops = random.integers(1, 5, 2), random.integers(0, 4, 2)
    extra = draw(
        st.lists(st.sampled_from([(0, 1), (1, 1), (1, 2), (3, 0), (2, 1), (0, 2)]), max_size=3)
    )
    durations = draw(st.sampled_from([0, 2]))
    arcs = tuple(
        Arc(
            "arc",
            *step,
            classes=np.where(random.random((2, 4)) < 0.1, NO_ARC, random.integers(0, 3, (2, 4))),
            duration_class=int(random.integers(3, 5)) if durations else None,
            bias=random.normal(),
            delay_penalty=random.normal(),
            may_end=bool(random.random() < 0.8),
        )
        for step in [(1, 0), *extra]
    )
    layout = draw(st.sampled_from(["full", "band", "shared", "shared band"]))
    band = Band(random.integers(0, 2, (2, 4)) * [0, 1, 1, 2], 3) if "band" in layout else None
    lattice = Lattice(arcs, frames, tops, None, draw(st.integers(1, 2)), band, durations)
    rows = {"full": [4], "band": [3]}.get(layout, [])
    return lattice, randn(2, 4, *rows, 3 + durations, seed=seed)
