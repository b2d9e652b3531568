"""Whisper without any training, as a baseline that is scored like our own systems."""

import itertools
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import editdistance
import numpy as np
import torch

from espnet_ext.data.manifests import cut_audio, read_cuts
from espnet_ext.data.parts import test_sets_in
from espnet_ext.data.quiet_cuts import split_audio
from espnet_ext.data.tables import read_table, write_table
from espnet_ext.errors import InputError, unknown_name
from espnet_ext.features.hub_models import SAMPLE_RATE, read_whisper, whisper_languages
from espnet_ext.features.precision import fastest_dtype
from espnet_ext.progress import with_progress
from espnet_ext.scoring.confidence import CuedWord
from espnet_ext.scoring.tuning import DevSample, Metric, write_choice
from espnet_ext.text.cleaner import Cleaner
from espnet_ext.text.normalize import one_line
from espnet_ext.text.numbers import readings
from espnet_ext.whisper_words import cued_words

_BATCH, _MAX_SECONDS = 16, 30
_TOKENS_PER_SECOND, _SPARE_TOKENS = 12, 20  # in English, this stops only a loop of repeats
_MAX_TOKENS = 440  # all that the decoder has room for


class Heard(NamedTuple):
    prose: str
    language: str
    words: list[CuedWord]  # if times were asked for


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

    def __call__(self, recordings: Sequence[np.ndarray], times: bool = False) -> list[Heard]:
        pieces = [split_audio(each, SAMPLE_RATE, _MAX_SECONDS - 1) for each in recordings]
        batches = itertools.batched(itertools.chain(*pieces), _BATCH, strict=False)
        found = (each for batch in batches for each in self._batch(list(batch), times))
        return [_joined(list(itertools.islice(found, len(own))), own) for own in pieces]

    @torch.inference_mode()
    def _batch(self, pieces: list[np.ndarray], times: bool) -> Iterator[Heard]:
        model, tokenizer = self._model, self._processor.tokenizer
        mels = self._processor(pieces, sampling_rate=SAMPLE_RATE, return_tensors="pt")
        encoded = model.get_encoder()(mels.input_features.to(model.device, model.dtype))
        most = max(map(len, pieces)) * _TOKENS_PER_SECOND // SAMPLE_RATE + _SPARE_TOKENS
        tokens = model.generate(
            encoder_outputs=encoded,
            max_new_tokens=most if self.language == "en" else _MAX_TOKENS,
            force_unique_generate_call=True,  # which also keeps the language's token
            **self._task,
        )
        for row, memory, samples in zip(tokens.tolist(), encoded[0], pieces, strict=True):
            seconds = len(samples) / SAMPLE_RATE
            words = cued_words(model, tokenizer, memory, row, seconds) if times else []
            text = tokenizer.decode(row, skip_special_tokens=True)
            yield Heard(text, self._codes.get(row[1], "en"), words)


def _joined(parts: list[Heard], pieces: list[np.ndarray]) -> Heard:
    words, offset = [], 0.0
    for part, samples in zip(parts, pieces, strict=True):
        words += [CuedWord(span.moved(offset), cues) for span, cues in part.words]
        offset += len(samples) / SAMPLE_RATE
    return Heard(one_line(" ".join(part.prose for part in parts)), parts[0].language, words)


class WhisperTranscriber:
    """A model folder that holds an untrained Whisper, as a function from samples to words."""

    sample_rate = SAMPLE_RATE

    def __init__(self, folder: Path, manifest: dict[str, Any], device: str) -> None:
        self._whisper = Whisper(folder, manifest["search"]["language"], device)

    def words(self, recordings: Sequence[np.ndarray]) -> Iterator[list[str]]:
        return (heard.prose.split() for heard in self._whisper(recordings))

    def cued_words(self, recordings: Sequence[np.ndarray]) -> Iterator[list[CuedWord]]:
        return (heard.words for heard in self._whisper(recordings, times=True))


def as_transcript(text: str, language: str, cleaner: Cleaner, reference: str) -> str:
    """Whisper writes prose, with digits. Where transcripts spell numbers, so must its text.

    Digits do not show how a number was said, so the reading nearest the reference counts.
    """
    if cleaner.has_digits:
        return cleaner(text)
    tokens: Any = str.split if cleaner.word_boundaries else list
    candidates = map(cleaner, readings(text, language))
    return min(candidates, key=lambda each: editdistance.eval(tokens(each), tokens(reference)))


def decode_part(
    whisper: Whisper, part: Path, keys: Collection[str], cleaner: Cleaner, times: bool = False
) -> tuple[dict[str, str], dict[str, Heard]]:
    """For the utterances `keys`: text as in the transcripts, and what Whisper gave."""
    references = read_table(part / "text")
    heard: dict[str, Heard] = {}
    wanted = (cut for cut in read_cuts(part / "cuts.jsonl.gz") if cut.id in keys)
    cuts = with_progress(wanted, len(keys))
    while batch := list(itertools.islice(cuts, _BATCH)):
        found = whisper([cut_audio(cut, SAMPLE_RATE) for cut in batch], times)
        heard |= {cut.id: own for cut, own in zip(batch, found, strict=True)}
    texts = {
        key: as_transcript(own.prose, own.language, cleaner, references[key])
        for key, own in heard.items()
    }
    return texts, heard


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

    def decode(name: str, keys: Collection[str]) -> tuple[dict[str, str], dict[str, Heard]]:
        texts, heard = decode_part(whisper, data / name, keys, cleaner, times=name == "dev")
        write_table(output / name / "prose", {key: own.prose for key, own in heard.items()})
        write_table(output / name / "text", texts)
        return texts, heard

    dev = DevSample(data)
    texts, heard = decode("dev", set(dev.keys))
    rates = dev.rates([texts[key].split() for key in dev.keys])
    calibration = dev.calibration([heard[key].words for key in dev.keys], cleaner)
    write_choice(output, {"language": whisper.language}, rates, metric, calibration)
    for name in names or known:
        decode(name, read_table(data / name / "text"))
