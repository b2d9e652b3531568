"""Whisper's decoder as a scorer of given transcripts, on the frames of its frozen encoder."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
import transformers
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn import functional
from transformers.models.whisper.modeling_whisper import WhisperDecoder

from espnet_ext.errors import InputError
from espnet_ext.features.hub_models import (
    for_inference,
    hub_config,
    read_whisper,
    whisper_languages,
)
from espnet_ext.features.precision import mixed_precision
from espnet_ext.files import read_json, write_json
from espnet_ext.text.spelling import TAG

LAYOUT_FILE, WEIGHTS_FILE, TOKENS_FILE = "rescorer.json", "rescorer.safetensors", "rescorer.tokens"
_SENTENCE_ENDS = ".?!。"


def extract_decoder(source: Path, language: str, output: Path) -> None:
    """Write all that `TranscriptScorer` needs of the Whisper in `source`."""
    model, processor = read_whisper(source, torch.float16)  # as its weights were published
    settings, tokenizer = model.generation_config, processor.tokenizer
    prompt = [settings.decoder_start_token_id, settings.no_timestamps_token_id]
    if languages := whisper_languages(settings, language, "--rescore"):
        prompt[1:1] = languages[language], settings.task_to_id["transcribe"]
    marks = (tokenizer.encode(mark, add_special_tokens=False) for mark in _SENTENCE_ENDS)
    ends = [model.config.eos_token_id, *(each[0] for each in marks if len(each) == 1)]
    output.mkdir(parents=True, exist_ok=True)
    write_json(
        output / LAYOUT_FILE, {"config": model.config.to_dict(), "prompt": prompt, "ends": ends}
    )
    parts = _parts(model.model.encoder.layer_norm, model.model.decoder)
    save_file(parts.state_dict(), output / WEIGHTS_FILE)
    tokenizer.backend_tokenizer.save(str(output / TOKENS_FILE))


def _parts(encoder_norm: nn.Module, decoder: nn.Module) -> nn.ModuleDict:
    return nn.ModuleDict({"encoder_norm": encoder_norm, "decoder": decoder})


class TranscriptScorer:
    """The transcripts of an utterance form a tree, so a shared beginning is computed once."""

    def __init__(self, folder: Path, device: str = "cpu") -> None:
        layout = read_json(folder / LAYOUT_FILE)
        self._prompt, self._ends, self._device = layout["prompt"], layout["ends"], device
        config = hub_config(layout["config"])
        with torch.device("meta"):
            parts = _parts(nn.LayerNorm(config.d_model), WhisperDecoder._from_config(config))
        self._norm, self._decoder = for_inference(parts, folder / WEIGHTS_FILE, device).values()
        self._output = self._decoder.embed_tokens.weight.to(self._decoder.layers[0].fc1.weight)
        try:
            self._tokenizer = transformers.TokenizersBackend(
                tokenizer_file=str(folder / TOKENS_FILE)
            ).backend_tokenizer
        except Exception as error:  # it raises nothing narrower
            raise InputError(f"{folder / TOKENS_FILE} is missing or damaged: {error}") from None

    def tokens(self, words: Sequence[str]) -> list[int]:
        """As Whisper would write them. Of a word's cases, its vocabulary shows the commoner."""
        found: list[int] = []
        for word in (each for each in words if not TAG.fullmatch(each)):
            plain = word.lower() if word.isupper() else word
            capital = plain[:1].upper() + plain[1:]
            forms = (capital, plain) if found else (capital,)
            encoded = (self._tokenizer.encode(f" {x}", add_special_tokens=False).ids for x in forms)
            found += min(encoded, key=lambda each: (len(each), each))
        return found

    @torch.inference_mode()
    def __call__(self, frames: Tensor, transcripts: Sequence[Sequence[str]]) -> np.ndarray:
        """(T, D) frames -> the log-probability of each transcript, as a whole sentence."""
        nodes: dict[tuple[int, int], int] = {}  # (parent, token) -> its number
        leaves = []
        for words in transcripts:
            node = -1
            for token in [*self._prompt, *self.tokens(words)]:
                node = nodes.setdefault((node, token), len(nodes))
            leaves.append(node)
        on_path = np.eye(len(nodes), dtype=bool)
        for (parent, _), node in list(nodes.items())[1:]:
            on_path[node] |= on_path[parent]
        parents, tokens = torch.tensor(list(nodes), device=self._device).T
        visible = torch.from_numpy(on_path).to(self._device)
        log_probs = self._next_tokens(frames.to(self._device), tokens, visible)
        gains = log_probs[parents, tokens]
        gains[: len(self._prompt)] = 0
        totals = (visible[leaves] * gains).sum(1) + log_probs[:, self._ends][leaves].logsumexp(1)
        return totals.cpu().numpy()

    def _next_tokens(self, frames: Tensor, tokens: Tensor, visible: Tensor) -> Tensor:
        decoder = self._decoder
        places = (visible.sum(1) - 1).clamp(max=len(decoder.embed_positions.weight) - 1)
        hidden = (decoder.embed_tokens(tokens) + decoder.embed_positions.weight[places])[None]
        own = frames[:, : hidden.shape[2]]  # a second encoder's columns follow
        memory = self._norm(own)[None].to(self._output)
        with mixed_precision(self._device):
            for layer in decoder.layers:
                hidden = layer(hidden, visible[None, None], memory, use_cache=False)
            logits = functional.linear(decoder.layer_norm(hidden[0]), self._output)
        return logits.log_softmax(1, dtype=torch.float32)
