"""Whisper without any training, as a baseline that is scored like our own systems."""

import itertools
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any, NoReturn

import editdistance
import numpy as np
import torch

from espnet_ext.data.manifests import cut_audio, read_cuts
from espnet_ext.data.parts import test_sets_in
from espnet_ext.data.tables import read_table, write_table
from espnet_ext.errors import InputError, unknown_name
from espnet_ext.features.hub_models import SAMPLE_RATE, read_whisper, whisper_languages
from espnet_ext.features.pauses import split_audio
from espnet_ext.features.precision import fastest_dtype
from espnet_ext.progress import with_progress
from espnet_ext.scoring.tuning import DevSample, Metric, write_choice
from espnet_ext.text.cleaner import Cleaner
from espnet_ext.text.normalize import one_line
from espnet_ext.text.numbers import readings

_BATCH, _MAX_SECONDS = 16, 30
_TOKENS_PER_SECOND, _SPARE_TOKENS = 12, 20  # in English, this stops only a loop of repeats
_MAX_TOKENS = 440  # all that the decoder has room for


class Whisper:
    """Greedy, and in batches. Without a `language`, it guesses one for each utterance.

    With `may_guess`, it also does so where it lacks the `language`.
    """

    def __init__(
        self, folder: Path, language: str | None, device: str = "cpu", may_guess: bool = False
    ) -> None:
        self._model, self._processor = read_whisper(folder, fastest_dtype(device))
        required = None if may_guess else language
        settings = self._model.to(device).generation_config
        tokens = whisper_languages(settings, required, "--whisper-language")
        self._codes = {token: code for code, token in tokens.items()}
        self.language = language = language if language in (tokens or ["en"]) else None
        self._task = {"language": language, "task": "transcribe"} if self._codes else {}

    def __call__(self, recordings: Sequence[np.ndarray]) -> list[tuple[str, str]]:
        """The text and the language of each."""
        pieces = [split_audio(each, SAMPLE_RATE, _MAX_SECONDS - 1) for each in recordings]
        flat = list(itertools.chain(*pieces))
        found = (
            each for n in range(0, len(flat), _BATCH) for each in self._batch(flat[n : n + _BATCH])
        )
        own = [list(itertools.islice(found, len(each))) for each in pieces]
        return [(one_line(" ".join(text for text, _ in each)), each[0][1]) for each in own]

    @torch.inference_mode()
    def _batch(self, pieces: list[np.ndarray]) -> Iterator[tuple[str, str]]:
        model = self._model
        mels = self._processor(pieces, sampling_rate=SAMPLE_RATE, return_tensors="pt")
        most = max(map(len, pieces)) * _TOKENS_PER_SECOND // SAMPLE_RATE + _SPARE_TOKENS
        tokens = model.generate(
            mels.input_features.to(model.device, model.dtype),
            max_new_tokens=most if self.language == "en" else _MAX_TOKENS,
            force_unique_generate_call=True,  # which also keeps the language's token
            **self._task,
        )
        for row in tokens.tolist():
            text = self._processor.decode(row, skip_special_tokens=True)
            yield text, self._codes.get(row[1], "en")


class WhisperTranscriber:
    """A model folder that holds an untrained Whisper, as a function from samples to words."""

    sample_rate = SAMPLE_RATE

    def __init__(self, folder: Path, manifest: dict[str, Any], device: str) -> None:
        self._folder, self._whisper = (
            folder,
            Whisper(folder, manifest["search"]["language"], device),
        )

    def words(self, recordings: Sequence[np.ndarray]) -> Iterator[list[str]]:
        found = iter(self._whisper([each for each in recordings if len(each)]))
        return (next(found)[0].split() if len(each) else [] for each in recordings)

    def spans(self, recordings: Sequence[np.ndarray]) -> NoReturn:
        raise InputError(f"{self._folder} is an untrained Whisper, which gives no word times")


def as_transcript(text: str, language: str, cleaner: Cleaner, reference: str) -> str:
    """Whisper writes prose, with digits. Where transcripts spell numbers, so must its text.

    Digits do not show how a number was said, so the reading nearest the reference counts.
    """
    if cleaner.has_digits:
        return cleaner(text)
    tokens: Any = str.split if cleaner.word_boundaries else list
    candidates = map(cleaner, readings(text, language))
    return min(candidates, key=lambda each: editdistance.eval(tokens(each), tokens(reference)))


def decode_with_whisper(
    whisper: Whisper,
    data: Path,
    cleaner: Cleaner,
    names: Sequence[str],
    metric: Metric,
    output: Path,
) -> None:
    """Write text, and the prose that it came from, for dev and the test sets `names` or all."""
    known = [part.name for part in test_sets_in(data)]
    if unknown := [name for name in names if name not in known]:
        raise InputError(unknown_name("test set", unknown[0], known))

    def decode(name: str, keys: Collection[str]) -> dict[str, str]:
        references, heard = read_table(data / name / "text"), {}
        wanted = (cut for cut in read_cuts(data / name / "cuts.jsonl.gz") if cut.id in keys)
        cuts = with_progress(wanted, len(keys))
        while batch := list(itertools.islice(cuts, _BATCH)):
            found = whisper([cut_audio(cut, SAMPLE_RATE) for cut in batch])
            for cut, (prose, language) in zip(batch, found, strict=True):
                heard[cut.id] = prose, language
        write_table(output / name / "prose", {key: prose for key, (prose, _) in heard.items()})
        texts = {key: as_transcript(*own, cleaner, references[key]) for key, own in heard.items()}
        write_table(output / name / "text", texts)
        return texts

    dev = DevSample(data)
    texts = decode("dev", set(dev.keys))
    rates = dev.rates([texts[key].split() for key in dev.keys])
    write_choice(output, {"language": whisper.language}, rates, metric)
    for name in names or known:
        decode(name, read_table(data / name / "text"))
