"""Whisper without any training, as a baseline that is scored like our own systems."""

import itertools
import re
import shutil
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import editdistance
import numpy as np
import torch
from num2words import num2words

from espnet_ext.data.manifests import cut_audio, read_cuts
from espnet_ext.data.tables import read_table, write_table
from espnet_ext.errors import InputError, unknown_name
from espnet_ext.features.hub_models import SAMPLE_RATE, read_whisper, whisper_languages
from espnet_ext.features.pauses import split_audio
from espnet_ext.features.precision import fastest_dtype
from espnet_ext.files import write_json
from espnet_ext.progress import with_progress
from espnet_ext.text.style import Style

_BATCH, _MAX_SECONDS = 16, 30
_TOKENS_PER_SECOND, _SPARE_TOKENS = 12, 20  # in English, this stops only a loop of repeats
_MAX_TOKENS = 440  # all that the decoder has room for
_NUMBER = re.compile(r"(\d{1,3}(?:,\d{3})+|\d{1,15})(st\b|nd\b|rd\b|th\b)?")


class Whisper:
    """Greedy, and in batches. Without a `language`, it guesses one for each utterance."""

    def __init__(self, folder: Path, language: str | None, device: str = "cpu") -> None:
        self._model, self._processor = read_whisper(folder, fastest_dtype(device))
        tokens = whisper_languages(
            self._model.to(device).generation_config, language, "--whisper-language"
        )
        self._codes = {token: code for code, token in tokens.items()}
        self._language = language
        self._task = {"language": language, "task": "transcribe"} if self._codes else {}

    def __call__(self, recordings: Sequence[np.ndarray]) -> list[tuple[str, str]]:
        """The text and the language of each."""
        pieces = [split_audio(each, SAMPLE_RATE, _MAX_SECONDS - 1) for each in recordings]
        flat = list(itertools.chain(*pieces))
        found = (
            each for n in range(0, len(flat), _BATCH) for each in self._batch(flat[n : n + _BATCH])
        )
        own = [list(itertools.islice(found, len(each))) for each in pieces]
        return [(" ".join(text for text, _ in each), each[0][1]) for each in own]

    @torch.inference_mode()
    def _batch(self, pieces: list[np.ndarray]) -> Iterator[tuple[str, str]]:
        model = self._model
        mels = self._processor(pieces, sampling_rate=SAMPLE_RATE, return_tensors="pt")
        most = max(map(len, pieces)) * _TOKENS_PER_SECOND // SAMPLE_RATE + _SPARE_TOKENS
        tokens = model.generate(
            mels.input_features.to(model.device, model.dtype),
            max_new_tokens=most if self._language == "en" else _MAX_TOKENS,
            force_unique_generate_call=True,  # which also keeps the language's token
            **self._task,
        )
        for row in tokens.tolist():
            text = self._processor.decode(row, skip_special_tokens=True)
            yield text, self._codes.get(row[1], "en")


def in_style(text: str, language: str, style: Style, reference: str) -> str:
    """Whisper writes prose, with digits. Where transcripts spell numbers, so must its text.

    Digits do not show how a number was said, so the reading nearest the reference counts.
    """
    if style.has_digits:
        return style.restyled(text)
    readings = (
        style.restyled(_NUMBER.sub(partial(_spelt, language, form), text))
        for form in ("cardinal", "digits", "year")
    )
    return min(readings, key=lambda each: editdistance.eval(each.split(), reference.split()))


def _spelt(language: str, form: str, number: re.Match[str]) -> str:
    digits, form = number[1].replace(",", ""), "ordinal" if number[2] else form
    parts, form = (list(digits), "cardinal") if form == "digits" else ([digits], form)
    try:
        return f" {' '.join(num2words(int(each), lang=language, to=form) for each in parts)} "
    except (NotImplementedError, OverflowError):
        return number[0]


def decode_with_whisper(whisper: Whisper, data: Path, names: Sequence[str], output: Path) -> None:
    """Write text, and the prose that it came from, for the test sets `names` or for all."""
    known = sorted(part.name for part in data.glob("test*"))
    if unknown := [name for name in names if name not in known]:
        raise InputError(unknown_name("test set", unknown[0], known))
    shutil.rmtree(output, ignore_errors=True)
    style = Style(read_table(data / "train/text").values())
    for name in names or known:
        references, heard = read_table(data / name / "text"), {}
        cuts = iter(with_progress(read_cuts(data / name / "cuts.jsonl.gz"), len(references)))
        while batch := list(itertools.islice(cuts, _BATCH)):
            found = whisper([cut_audio(cut, SAMPLE_RATE) for cut in batch])
            for cut, (prose, language) in zip(batch, found, strict=True):
                heard[cut.id] = " ".join(prose.split()), language
        write_table(output / name / "prose", {key: prose for key, (prose, _) in heard.items()})
        texts = {key: in_style(*own, style, references[key]) for key, own in heard.items()}
        write_table(output / name / "text", texts)
    write_json(output / "search.json", {})
