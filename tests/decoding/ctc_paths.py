"""Small CTC outputs, and every text that they can spell."""

import math
from collections import defaultdict
from itertools import groupby, product

import torch


def random_log_probs(seed, frames=5):
    generator = torch.Generator().manual_seed(seed)
    log_probs = 2 * torch.randn(frames, 3, generator=generator, dtype=torch.float64)
    log_probs[seed % frames, seed % 3] = -math.inf
    return log_probs.log_softmax(dim=-1)


def listed(log_probs):
    """The probability of every possible label sequence, from all V ** T paths."""
    totals, rows = defaultdict(float), log_probs.exp().tolist()
    for path in product(range(3), repeat=len(rows)):
        labels = tuple(v for v, _ in groupby(path) if v != 0)
        totals[labels] += math.prod(row[v] for row, v in zip(rows, path))
    return {labels: total for labels, total in totals.items() if total > 0}
