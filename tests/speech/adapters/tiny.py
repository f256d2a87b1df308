"""Tiny random models of transformers' own classes, saved as its users save theirs."""

import json

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

LETTERS = ["<pad>", "<s>", "</s>", "<unk>", "|", *"ABC'"]
PIECES = ["<unk>", "<pad>", "▁", "a", "b", "c", ".", "▁a", "ab", "▁ab", "2", "<blank>"]
MERGES = [("▁", "a"), ("▁a", "b"), ("a", "b")]


def noise(seconds, seed=0):
    """Its loudness and pitch wander, so that frames differ."""
    generator = torch.Generator().manual_seed(seed)
    count = round(16000 * seconds)
    steps = torch.rand(2, count // 800 + 1, generator=generator).repeat_interleave(800, dim=1)
    loudness, pitch = steps[:, :count]
    hiss = torch.randn(count, generator=generator)
    return 0.5 * loudness * (pitch.cumsum(0).sin() + 0.1 * hiss)


@torch.no_grad()
def liven(layer, states):
    """A random encoder's frames are much alike, so make `layer` attend to how they differ."""
    layer.weight /= states[0].std(dim=0).mean()
    layer.bias.copy_(-layer.weight.flatten(1) @ states[0].mean(dim=0))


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
    model = auto.from_config(config).eval()
    if hasattr(model, "lm_head"):
        liven(model.lm_head, model.base_model(4 * noise(1)[None]).last_hidden_state)
    model.save_pretrained(folder)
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
        # Some blanks, and no endless run of labels of duration 0, which transformers cannot leave.
        model.joint.head.bias.data[blank : blank + 2] += torch.tensor([3.0, -3.0])
    else:
        model = transformers.ParakeetForCTC(
            transformers.ParakeetCTCConfig(**sizes, pad_token_id=blank)
        )
    extractor = transformers.ParakeetFeatureExtractor()
    inputs = extractor(noise(3).numpy(), sampling_rate=16000, return_tensors="pt")
    states = model.eval().encoder(**inputs).last_hidden_state
    liven(model.encoder_projector if kind == "tdt" else model.ctc_head, states)
    model.save_pretrained(folder)
    pieces = Tokenizer(models.BPE({v: i for i, v in enumerate(PIECES)}, MERGES, unk_token="<unk>"))
    pieces.pre_tokenizer, pieces.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    pieces.add_tokens(["2"])
    pieces.add_special_tokens(["<blank>"])
    tokenizer = transformers.ParakeetTokenizer(
        tokenizer_object=pieces, unk_token="<unk>", pad_token=PIECES[model.config.pad_token_id]
    )
    transformers.ParakeetProcessor(extractor, tokenizer, decoder_type=kind).save_pretrained(folder)
    return folder
