"""Tiny speech models with random weights, in Hugging Face's format."""

import torch
import transformers
from safetensors.torch import save_file
from tokenizers.pre_tokenizers import ByteLevel

WAV2VEC2 = {
    "hidden_size": 32,
    "num_hidden_layers": 3,
    "num_attention_heads": 2,
    "intermediate_size": 48,
    "conv_dim": [32] * 7,
    "num_conv_pos_embeddings": 4,
    "num_conv_pos_embedding_groups": 2,
}
STABLE = {"do_stable_layer_norm": True, "feat_extract_norm": "layer"}
MMS = STABLE | {"adapter_attn_dim": 4}
WHISPER = {
    "d_model": 32,
    "encoder_layers": 3,
    "decoder_layers": 1,
    "encoder_attention_heads": 2,
    "decoder_attention_heads": 2,
    "encoder_ffn_dim": 48,
    "decoder_ffn_dim": 8,
    "init_std": 0.15,
}


def write_encoder(folder, kind, seed=0, **settings):
    torch.manual_seed(seed)
    is_whisper = kind == "whisper"
    sizes = (WHISPER if is_whisper else WAV2VEC2) | settings
    model = transformers.AutoModel.from_config(transformers.AutoConfig.for_model(kind, **sizes))
    model.save_pretrained(folder)
    extractor = "WhisperFeatureExtractor" if is_whisper else "Wav2Vec2FeatureExtractor"
    getattr(transformers, extractor)().save_pretrained(folder)
    return model.eval()


def write_mms(folder):
    """A recogniser with adapter files like MMS's: `fra` and, in the old format, `deu`."""
    torch.manual_seed(0)
    model = transformers.Wav2Vec2ForCTC(transformers.Wav2Vec2Config(**WAV2VEC2, **MMS))
    model.save_pretrained(folder)
    transformers.Wav2Vec2FeatureExtractor().save_pretrained(folder)
    for name, save in (("fra.safetensors", save_file), ("deu.bin", torch.save)):
        weights = {key: 0.3 * torch.randn_like(x) for key, x in model._get_adapters().items()}
        save(weights, folder / f"adapter.{name}")


def write_whisper(folder, pieces="AbdikoĠ.2aBDKO", merges=(), **sizes):
    """A whole one, with two languages, and by default a few letters."""
    marks = [f"<|{x}|>" for x in ("endoftext", "startoftranscript", "en", "fr", "transcribe")]
    marks += ["<|notimestamps|>"]
    ids = {token: index for index, token in enumerate([*pieces, *marks])}
    end, start, english, french, task, no_times = (ids[mark] for mark in marks)
    special = {"bos_token_id": end, "eos_token_id": end, "pad_token_id": end}
    special["decoder_start_token_id"] = start
    torch.manual_seed(0)
    config = transformers.WhisperConfig(vocab_size=len(ids), **WHISPER | sizes, **special)
    model = transformers.WhisperForConditionalGeneration(config)
    model.generation_config = transformers.GenerationConfig(
        lang_to_id={"<|en|>": english, "<|fr|>": french},
        task_to_id={"transcribe": task},
        no_timestamps_token_id=no_times,
        suppress_tokens=list(range(start, len(ids))),
        is_multilingual=True,
        **special,
    )
    model.save_pretrained(folder)
    tokenizer = transformers.WhisperTokenizer(
        ids, list(merges), additional_special_tokens=marks[1:]
    )
    transformers.WhisperProcessor(
        transformers.WhisperFeatureExtractor(), tokenizer
    ).save_pretrained(folder)


def write_whisper_of_bytes(folder, **sizes):
    """Like the real one, it can write any text, and has tokens of several letters."""
    merges = [("Ġ", "k"), ("Ġk", "i"), ("a", "b"), ("d", "o"), ("Ġ", "do")]
    pieces = [*sorted(ByteLevel.alphabet()), *map("".join, merges)]
    write_whisper(folder, pieces, merges, **sizes)
    return folder
