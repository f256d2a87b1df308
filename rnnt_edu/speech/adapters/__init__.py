"""Hugging Face models as front ends and recognisers. Only using one imports transformers."""

from .features import EncoderFeatures

__all__ = ["EncoderFeatures"]
