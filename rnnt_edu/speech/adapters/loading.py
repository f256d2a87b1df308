"""Building a model from its files, with transformers' own classes and never a repository's code."""

import json
import math
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor

from .hub import settings_folder, weights_folder

# Values of `model_type`. The first kind convolve the waveform, and the second a mel spectrogram.
WAV2VEC2 = (
    "wav2vec2",
    "hubert",
    "wavlm",
    "data2vec-audio",
    "unispeech",
    "unispeech-sat",
    "wav2vec2-conformer",
)
PARAKEET = "parakeet_ctc", "parakeet_tdt"
NO_CODE = {"trust_remote_code": False, "local_files_only": True}


class Geometry(NamedTuple):
    """The sizes of an encoder's output."""

    sample_rate: int
    coefficients: int
    hop: int  # samples from one frame to the next
    least: int  # the fewest samples that give a frame


class Network:
    """A frozen model, as far as `layer`, or whole if that is None. It runs on a GPU if it can."""

    def __init__(self, name: str, revision: str, layer: int | None) -> None:
        config = read_config(name, revision)
        self.layer, self.parakeet = layer, config.model_type in PARAKEET
        self.extractor = _read_extractor(name, revision)
        if layer is not None:
            _encoder_config(config).num_hidden_layers = layer
        self.model = _read_weights(name, weights_folder(name, revision), config)
        self.encoder = self.model.encoder if self.parakeet else self.model.base_model
        self.encoder.to("cuda" if torch.cuda.is_available() else "cpu")

    @torch.no_grad()
    def __call__(self, samples: Tensor) -> Tensor:
        """Samples (N,) -> hidden states (frames, width), in one pass."""
        inputs = self.extractor(
            samples.numpy(), sampling_rate=self.extractor.sampling_rate, return_tensors="pt"
        ).to(self.encoder.device)
        last = (self.encoder if self.parakeet else self.encoder.encoder).layers[-1]
        # Some encoders normalise after their last layer, which a layer in the middle must escape.
        seen: list[Any] = []
        with last.register_forward_hook(lambda _layer, _inputs, states: seen.append(states)):
            output = self.encoder(**inputs)
        states = output.last_hidden_state if self.layer is None else seen[0]
        states = (states[0] if isinstance(states, tuple) else states)[0].cpu()
        return states[: int(output.attention_mask.sum())] if self.parakeet else states


def read_config(name: str, revision: str) -> Any:
    """The model's configuration, if it is of a kind that this package can run."""
    folder = settings_folder(name, revision)
    with reading(name, "config.json"):
        kind = json.loads((folder / "config.json").read_bytes()).get("model_type")
    if kind not in WAV2VEC2 + PARAKEET:
        raise ValueError(
            f"{name} is a model of type {kind}; expected one of {', '.join(WAV2VEC2 + PARAKEET)}"
        )
    from transformers import AutoConfig

    with reading(name, "config.json"):
        # The file could name an attention kernel, which transformers would download and run.
        config = AutoConfig.from_pretrained(folder, attn_implementation=None, **NO_CODE)
    if getattr(config, "quantization_config", None):
        raise ValueError(f"{name} is quantised; expected a model with floating-point weights")
    return config


def read_tokenizer(name: str, revision: str) -> Any:
    from transformers import AutoTokenizer

    folder = settings_folder(name, revision)
    with reading(name, "tokenizer"):
        return AutoTokenizer.from_pretrained(folder, **NO_CODE)


def has_ctc_head(config: Any) -> bool:
    return any(name.endswith("ForCTC") for name in config.architectures or ())


def count_layers(name: str, revision: str) -> int:
    return _encoder_config(read_config(name, revision)).num_hidden_layers


def measure(name: str, revision: str, layer: int | None) -> Geometry:
    """Read the sizes from the model's small files."""
    config, extractor = read_config(name, revision), _read_extractor(name, revision)
    encoder = _encoder_config(config)
    if layer is not None and layer not in range(1, encoder.num_hidden_layers + 1):
        raise ValueError(f"layer is {layer}; expected 1 to {encoder.num_hidden_layers} for {name}")
    width = encoder.hidden_size
    if config.model_type in PARAKEET:
        hop = extractor.hop_length * encoder.subsampling_factor
        least = 2 * extractor.hop_length  # the spectrogram is divided by its spread over time
    else:
        strides = config.conv_stride
        hop = math.prod(strides)
        least = 1 + sum((k - 1) * math.prod(strides[:i]) for i, k in enumerate(config.conv_kernel))
        if layer is None and getattr(config, "add_adapter", False):
            hop *= config.adapter_stride**config.num_adapter_layers
            width = config.output_hidden_size
    return Geometry(extractor.sampling_rate, width, hop, least)


@contextmanager
def reading(name: str, part: str) -> Iterator[None]:
    """Keep transformers' reports quiet, and turn its many kinds of error into one."""
    from transformers.utils import logging

    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    hook = logging.set_tqdm_hook(
        lambda bar, args, options: bar(*args, **options | {"disable": True})
    )
    try:
        yield
    except pickle.UnpicklingError as error:  # torch's own message advises loading it unsafely
        raise ValueError(
            f"cannot read the {part} of {name}: the file is damaged, or holds more than tensors"
        ) from error
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise ValueError(f"cannot read the {part} of {name}: {cause}") from error
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(hook)


def _encoder_config(config: Any) -> Any:
    return config.encoder_config if config.model_type in PARAKEET else config


def _read_extractor(name: str, revision: str) -> Any:
    from transformers import AutoFeatureExtractor

    folder = settings_folder(name, revision)
    with reading(name, "feature extractor"):
        return AutoFeatureExtractor.from_pretrained(folder, **NO_CODE)


def _read_weights(name: str, folder: Path, config: Any) -> Any:
    from transformers import AutoModel, AutoModelForCTC

    auto = AutoModelForCTC if has_ctc_head(config) else AutoModel
    # Building a model draws initial weights, which should not move the caller's generator.
    with reading(name, "weights"), torch.random.fork_rng(devices=[]):
        model, report = auto.from_pretrained(
            folder,
            config=config,
            dtype=torch.float32,
            weights_only=True,
            output_loading_info=True,
            **NO_CODE,
        )
    # transformers fills a gap with random numbers. Only training reads the mask's embedding.
    if missing := sorted(key for key in report["missing_keys"] if "masked_spec_embed" not in key):
        raise ValueError(f"{name} lacks {len(missing)} of its weights, such as {missing[0]}")
    return model.eval().requires_grad_(False)
