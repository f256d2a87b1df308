"""Hugging Face models as front ends and recognisers. Only using one imports transformers."""

from .features import EncoderFeatures
from .hub import is_model_name
from .recognisers import Pretrained, PretrainedCTC, PretrainedTDT, load_pretrained
from .vocabulary import TokenizerVocabulary

__all__ = [
    "EncoderFeatures",
    "Pretrained",
    "PretrainedCTC",
    "PretrainedTDT",
    "TokenizerVocabulary",
    "is_model_name",
    "load_pretrained",
]
