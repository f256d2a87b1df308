import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from rnnt_edu.speech import (
    DIGIT_NAMES,
    RECIPES,
    DigitStrings,
    Transducer,
    Vocabulary,
    pretrained,
    settings_for,
)
from rnnt_edu.speech.corpora.clips import CLIPS_FOLDER


@pytest.fixture(scope="session")
def task():
    return DigitStrings()


@pytest.fixture(scope="session")
def trained():
    return pretrained("rnnt")


@pytest.fixture
def tiny():
    """Make an untrained model of two labels, small enough to list everything it could say."""

    def make(seed=0, loss="rnnt", **changes):
        torch.manual_seed(seed)
        settings = settings_for(
            loss, encoder_width=8, dilations=(1, 2), predictor_width=4, joiner_width=8, **changes
        )
        model = RECIPES[loss](Vocabulary("ab"), settings=settings).eval()
        output = model.joiner.output if isinstance(model, Transducer) else model.output
        with torch.no_grad():
            output.weight *= 4  # so that it has opinions
        return model

    return make


@pytest.fixture
def manifest(tmp_path):
    """Write a manifest beside the ten digits' audio. A line is a digit's name, or its fields."""
    shutil.copytree(CLIPS_FOLDER, tmp_path / "audio")

    def write(*lines, name="train.jsonl"):
        rows = [
            {"audio_filepath": f"audio/{line}.flac", "text": line} if line in DIGIT_NAMES else line
            for line in lines or DIGIT_NAMES
        ]
        text = "\n".join(
            r if isinstance(r, str) else json.dumps(r, ensure_ascii=False) for r in rows
        )
        (tmp_path / name).write_text(text + "\n", encoding="utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def torchrun():
    """Run two CPU processes that talk over the loopback interface."""

    def run(*arguments):
        launcher = "-m torch.distributed.run --standalone --local-addr 127.0.0.1 --nproc-per-node 2"
        result = subprocess.run(
            [sys.executable, *launcher.split(), *map(str, arguments)],
            cwd=Path(__file__).parents[2],
            env=os.environ | {"CUDA_VISIBLE_DEVICES": "", "OMP_NUM_THREADS": "1"},
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, result.stderr
        return result

    return run
