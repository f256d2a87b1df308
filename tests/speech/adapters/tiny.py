"""Tiny random models of transformers' own classes, saved as its users save theirs."""

import json

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

LETTERS = ["<pad>", "<s>", "</s>", "<unk>", "|", *"ABC'"]
PIECES = ["<unk>", "<pad>", "▁", "a", "b", "c", ".", "▁a", "ab", "▁ab", "<blank>"]
MERGES = [("▁", "a"), ("▁a", "b"), ("a", "b")]


def noise(seconds, seed=0):
    """Its loudness and pitch wander, so that frames differ."""
    generator = torch.Generator().manual_seed(seed)
    count = round(16000 * seconds)
    steps = torch.rand(2, count // 800 + 1, generator=generator).repeat_interleave(800, dim=1)
    loudness, pitch = steps[:, :count]
    hiss = torch.randn(count, generator=generator)
    return 0.5 * loudness * (pitch.cumsum(0).sin() + 0.1 * hiss)


def save_wav2vec2(folder, kind="wav2vec2", *, auto=transformers.AutoModelForCTC, **changes):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(
        kind,
        vocab_size=len(LETTERS),
        hidden_size=16,
        num_hidden_layers=3,
        num_attention_heads=2,
        intermediate_size=16,
        conv_dim=(8,) * 7,
        num_conv_pos_embeddings=4,
        num_conv_pos_embedding_groups=2,
        initializer_range=0.3,
        **changes,
    )
    auto.from_config(config).save_pretrained(folder)
    transformers.Wav2Vec2FeatureExtractor().save_pretrained(folder)
    (folder / "vocab.json").write_text(json.dumps({v: i for i, v in enumerate(LETTERS)}))
    transformers.Wav2Vec2CTCTokenizer(folder / "vocab.json").save_pretrained(folder)
    return folder


def save_parakeet(folder, kind="tdt"):
    torch.manual_seed(0)
    encoder = {
        "hidden_size": 16,
        "num_hidden_layers": 3,
        "num_attention_heads": 2,
        "intermediate_size": 16,
        "subsampling_conv_channels": 4,
        "initializer_range": 0.3,
    }
    sizes = {"encoder_config": encoder, "vocab_size": len(PIECES), "initializer_range": 0.5}
    blank = len(PIECES) - 1
    if kind == "tdt":
        config = transformers.ParakeetTDTConfig(
            **sizes, decoder_hidden_size=12, blank_token_id=blank, pad_token_id=1
        )
        model = transformers.ParakeetForTDT(config)
        model.generation_config.decoder_start_token_id = blank
        model.generation_config.suppress_tokens = list(range(blank + 1, blank + 6))
    else:
        model = transformers.ParakeetForCTC(
            transformers.ParakeetCTCConfig(**sizes, pad_token_id=blank)
        )
    model.save_pretrained(folder)
    pieces = Tokenizer(models.BPE({v: i for i, v in enumerate(PIECES)}, MERGES, unk_token="<unk>"))
    pieces.pre_tokenizer, pieces.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    pieces.add_special_tokens(["<blank>"])
    tokenizer = transformers.ParakeetTokenizer(
        tokenizer_object=pieces, unk_token="<unk>", pad_token=PIECES[model.config.pad_token_id]
    )
    extractor = transformers.ParakeetFeatureExtractor()
    transformers.ParakeetProcessor(extractor, tokenizer, decoder_type=kind).save_pretrained(folder)
    return folder
