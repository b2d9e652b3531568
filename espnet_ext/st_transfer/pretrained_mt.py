"""A pretrained translation model from Hugging Face."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import transformers
from torch import Tensor

from espnet_ext.errors import InputError, unknown_name
from espnet_ext.features.hub_models import read_pretrained
from espnet_ext.nets.packing import valid_mask
from espnet_ext.nets.products import wide_products
from espnet_ext.search.steppers import Stepper
from espnet_ext.st_transfer.nbest import Label
from espnet_ext.st_transfer.text_search import TextSearch


class PretrainedMt:
    """T5 is told its languages by a prompt, and M2M-100, NLLB and mBART by tokens."""

    def __init__(
        self, folder: Path, languages: tuple[str, str], prompt: str | None, device: str = "cpu"
    ) -> None:
        self._tokenizer, model = (
            read_pretrained(loader, folder, "translation model")
            for loader in (transformers.AutoTokenizer, transformers.AutoModelForSeq2SeqLM)
        )
        self._model: Any = model.to(device).eval()
        self._prompt = _prompt(model.config, languages, folder) if prompt is None else prompt
        self._start = [model.generation_config.decoder_start_token_id]
        forced = model.generation_config.forced_bos_token_id
        if hasattr(self._tokenizer, "src_lang"):
            ids = _language_ids(self._tokenizer)
            if unknown := [code for code in languages if code not in ids]:
                raise InputError(f"{folder}: {unknown_name('--language', unknown[0], ids)}")
            self._tokenizer.src_lang = languages[0]
            forced = ids[languages[1]]
        self._start += [] if forced is None else [forced]

    def __call__(self, sentences: Sequence[str], beam_size: int) -> list[list[Label]]:
        # These models learnt from prose, and translate all-capital text badly.
        texts = [self._prompt + (text.lower() if text.isupper() else text) for text in sentences]
        tokenizer = self._tokenizer
        to_text = partial(tokenizer.decode, skip_special_tokens=True)
        ends = tokenizer.pad_token_id, tokenizer.eos_token_id
        search = TextSearch(self._encode, self, to_text, *ends, self._model.device)
        return search(tokenizer(texts)["input_ids"], beam_size)

    def stepper(self, memory: Tensor, lengths: Tensor) -> Stepper:
        return _CachedStepper(self._model, self._start, memory, lengths)

    @wide_products()
    def _encode(self, tokens: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        valid = valid_mask(lengths, tokens.shape[1]).long()
        return self._model.get_encoder()(input_ids=tokens, attention_mask=valid)[0], lengths


class _CachedStepper(Stepper):
    """With `generate`, a sentence's labels would depend on its batch, which also ends together."""

    def __init__(self, model: Any, start: list[int], memory: Tensor, lengths: Tensor) -> None:
        self._model, self._start, self._memory = model, start, memory
        self._valid = valid_mask(lengths, memory.shape[1]).long()
        self._cache = transformers.EncoderDecoderCache(
            transformers.DynamicCache(), transformers.DynamicCache()
        )

    @wide_products()
    def logits(self, prefixes: Tensor) -> Tensor:
        is_first = prefixes.shape[1] == 1
        tokens = (
            prefixes.new_tensor([self._start] * len(prefixes)) if is_first else prefixes[:, -1:]
        )
        memory = {"encoder_outputs": (self._memory,), "attention_mask": self._valid}
        expected = self._cache.get_seq_length() + tokens.shape[1]
        output = self._model(decoder_input_ids=tokens, cache=self._cache, use_cache=True, **memory)
        # A model ignores arguments that it does not know, and would then see only the last token.
        if self._cache.get_seq_length() != expected:
            raise InputError(
                f"{type(self._model).__name__} of transformers {transformers.__version__} ignores "
                "its cache, so its translations would be wrong. Install transformers 5.27, "
                "or use another translation model"
            )
        return output.logits[:, -1]

    def continue_from(self, rows: Any) -> None:
        self._cache.self_attention_cache.reorder_cache(rows)
        if len(rows) != len(self._memory):  # else rows only move among those of one sentence
            self._cache.cross_attention_cache.reorder_cache(rows)
            self._memory, self._valid = self._memory[rows], self._valid[rows]

    def keep(self, utterances: Tensor) -> None:
        pass  # `continue_from` has dropped the others


def _prompt(config: Any, languages: tuple[str, str], folder: Path) -> str:
    tasks = getattr(config, "task_specific_params", None) or {}
    prompts = {
        name: task.get("prefix", "") for name, task in tasks.items() if "translation_" in name
    }
    wanted = "translation_{}_to_{}".format(*languages)
    if prompts and wanted not in prompts:
        raise InputError(
            f"{folder} translates only {', '.join(prompts)}, not {wanted}. Check --language, "
            "or set a prompt in labels.yaml"
        )
    return prompts.get(wanted, "")


def _language_ids(tokenizer: Any) -> dict[str, int]:
    special = {
        token: tokenizer.convert_tokens_to_ids(token) for token in tokenizer.all_special_tokens
    }
    return getattr(tokenizer, "lang_code_to_id", None) or special
