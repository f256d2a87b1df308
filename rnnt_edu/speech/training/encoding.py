"""A pretrained encoder's features of the reader's own speech, worked out once and kept on disk."""

import hashlib
import io
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ..adapters import EncoderFeatures
from ..corpora.drafts import write_whole

DEPTH = 5 / 6  # the last layers serve the encoder's own head, and suit a new one less well


def find_encoder(name: str | Path) -> EncoderFeatures:
    """The front end for a name on the hub or a folder, as far as the layer that training uses."""
    whole = EncoderFeatures.find(name)
    return EncoderFeatures.find(whole.name, whole.revision, round(DEPTH * whole.depth))


@dataclass(frozen=True)
class CachedEncoder(EncoderFeatures):
    """An encoder that keeps each result in Hugging Face's cache, in half precision.

    A result is named by a hash of the encoder's settings and of the samples themselves, so moving
    a recording costs nothing, and editing one cannot bring back what it used to say.
    """

    @property
    def folder(self) -> Path:
        from huggingface_hub import cached_assets_path

        return cached_assets_path("rnnt_edu", "features", self.revision)

    def blocks(self, samples: Tensor) -> Iterator[Tensor]:
        key = hashlib.sha256(repr(self).encode() + samples.numpy().tobytes()).hexdigest()
        path = self.folder / f"{key}.npz"
        try:
            with path.open("rb") as file, np.load(file) as stored:  # which has a checksum
                frames = stored["frames"]
        except (FileNotFoundError, zipfile.BadZipFile, EOFError, KeyError, ValueError):
            frames = torch.cat(list(super().blocks(samples))).half().numpy()
            np.savez(contents := io.BytesIO(), frames=frames)
            try:
                write_whole(path, contents.getbuffer())
            except OSError as error:
                raise CacheError(
                    f"cannot keep features in {self.folder}: {error.strerror}. "
                    "Set HF_ASSETS_CACHE to a folder with room"
                ) from error
        yield torch.from_numpy(frames).float()


class CacheError(Exception):
    """Not the fault of the manifest's line, so it must not be put down to every one of them."""
