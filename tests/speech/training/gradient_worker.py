"""Run by torchrun: save this process's gradient and loss terms for each of the given cases."""

import sys
from pathlib import Path

import torch

from rnnt_edu.speech import process_group
from rnnt_edu.speech.training.gradient import BatchGradient

if __name__ == "__main__":
    folder, results = Path(sys.argv[1]), []
    with process_group() as rank:
        for model, batch, piece_values in torch.load(folder / "cases.pt", weights_only=False):
            gradient = BatchGradient(model, piece_values=piece_values)
            for step in range(2):  # a broken exchange shows only in the step that follows it
                model.zero_grad()
                terms = gradient(batch, step)
            results.append((terms, [parameter.grad for parameter in model.parameters()]))
    torch.save(results, folder / f"rank{rank}.pt")
