"""A fine-tuned model in Hugging Face's format. The CTC branch and the word LM stay behind."""

from pathlib import Path
from typing import Any

import torch
import transformers

from espnet_ext.attention.export import LAYOUT_FILE
from espnet_ext.attention.network import AsrNetwork
from espnet_ext.config import require
from espnet_ext.files import read_json
from espnet_ext.model_folder import read_manifest
from espnet_ext.nets.pretrained_linear import PretrainedLinear
from espnet_ext.text.whisper_tokens import VOCABULARY_FILE


def export_to_hub_format(folder: Path, output: Path) -> None:
    """Of the wav2vec 2.0 family, only the encoder is written."""
    is_attention = read_manifest(folder)["method"] == "attention"
    encoder = read_json(folder / LAYOUT_FILE)["encoder"] if is_attention else ""
    require(encoder.startswith("hf_"), f"{folder} is not a fine-tuned pretrained model")
    model: Any = AsrNetwork.load(folder).model
    for module in list(model.modules()):
        if isinstance(module, PretrainedLinear):
            module.merge_lora()
    transformers.logging.disable_progress_bar()
    if encoder == "hf_whisper":
        _write_whisper(model, folder / VOCABULARY_FILE, output)
    else:
        model.encoder.model.save_pretrained(output)
        normalize = model.encoder.config["do_normalize"]
        transformers.Wav2Vec2FeatureExtractor(do_normalize=normalize).save_pretrained(output)


def _write_whisper(model: Any, vocabulary: Path, output: Path) -> None:
    sizes = dict(model.decoder.config)
    prompts, prompt = sizes.pop("prompts"), model.decoder.prompt.tolist()
    with torch.device("meta"):
        whisper = transformers.WhisperForConditionalGeneration(transformers.WhisperConfig(**sizes))
    for part in ("encoder", "decoder"):
        weights = model.get_submodule(part).state_dict()
        whisper.model.get_submodule(part).load_state_dict(weights, assign=True)
    whisper.tie_weights()
    settings = {key: value for key, value in sizes.items() if key.endswith("token_id")}
    settings |= {"no_timestamps_token_id": prompt[-1], "is_multilingual": len(prompts) > 1}
    # Training has left these out of the softmax, so nothing has kept them unlikely.
    settings["suppress_tokens"] = list(range(model.decoder.vocab_size, sizes["vocab_size"]))
    if len(prompts) > 1:
        settings["lang_to_id"] = {f"<|{code}|>": own[1] for code, own in prompts.items()}
        settings["language"] = next(f"<|{code}|>" for code in prompts if prompts[code] == prompt)
        settings |= {"task_to_id": {"transcribe": prompt[2]}, "task": "transcribe"}
    longest = sizes["max_target_positions"]
    whisper.generation_config = transformers.GenerationConfig(max_length=longest, **settings)
    whisper.half().save_pretrained(output)
    tokenizer = transformers.WhisperTokenizer(tokenizer_file=str(vocabulary))
    extractor = transformers.WhisperFeatureExtractor(sizes["num_mel_bins"])
    transformers.WhisperProcessor(extractor, tokenizer).save_pretrained(output)
