"""Transcripts and losses by transformers alone."""

import re
import warnings
from typing import Any, NamedTuple

import torch
import transformers


class Reference(NamedTuple):
    model: Any
    processor: Any

    @classmethod
    def load(cls, name):
        tdt = transformers.AutoConfig.from_pretrained(name).model_type == "parakeet_tdt"
        auto = transformers.AutoModelForTDT if tdt else transformers.AutoModelForCTC
        return cls(auto.from_pretrained(name), transformers.AutoProcessor.from_pretrained(name))

    @property
    def tdt(self):
        return self.model.config.model_type == "parakeet_tdt"

    def inputs(self, samples):
        extractor = self.processor.feature_extractor
        return extractor(samples.numpy(), sampling_rate=16000, return_tensors="pt")

    @torch.no_grad()
    def transcribe(self, samples):
        """Without control tokens, such as <unk>."""
        inputs = self.inputs(samples)
        if self.tdt:
            with warnings.catch_warnings(action="ignore"):  # about the length that it chose itself
                classes = self.model.generate(**inputs).sequences
        elif self.model.can_generate():
            classes = self.model.generate(**inputs)
        else:
            classes = self.model(**inputs).logits.argmax(dim=-1)
        return re.sub("<.*?>", "", self.processor.batch_decode(classes)[0])

    @torch.no_grad()
    def loss(self, samples, text):
        """The negative log-likelihood of the whole text."""
        labels = self.processor.tokenizer.encode(text, add_special_tokens=False)
        options = {"labels": torch.tensor([labels])}
        if self.tdt:
            started = torch.tensor([[self.model.config.blank_token_id, *labels]])
            options |= {"decoder_input_ids": started, "reduction": "sum"}
        else:
            self.model.config.ctc_loss_reduction = "sum"
        return float(self.model(**self.inputs(samples), **options).loss)
