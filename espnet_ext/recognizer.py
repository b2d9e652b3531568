"""A trained model folder as a function from audio to text."""

import io
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import redirect_stderr
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np
import torch

from espnet_ext.config import build, require
from espnet_ext.data.audio import audio_blocks, finite, mix_down, resample
from espnet_ext.data.drafts.pauses import Pauses
from espnet_ext.data.segmenter import Stretch, stretches_of_speech
from espnet_ext.data.time_marks import Span
from espnet_ext.gpu_check import require_usable_gpu
from espnet_ext.model_folder import read_manifest
from espnet_ext.scoring.confidence import Calibration, CuedWord

if TYPE_CHECKING:
    from espnet_ext.alignment.aligner import Aligner
    from espnet_ext.alignment.results import Alignment, Reading

Audio = (
    str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes] | np.ndarray | torch.Tensor
)
_MIN_SECONDS, _BATCH_SECONDS = 0.1, 240


@dataclass(frozen=True)
class Transcript:
    """`spans` has each word's `start`, `end` and `confidence`, if `times` were asked for."""

    words: list[str]
    spans: list[Span] | None = None

    @property
    def text(self) -> str:
        return " ".join(self.words)


class Recognizer:
    """Transcribes and aligns audio with a model folder that stage 12 exported.

    Args:
        engine: "native" or "k2", for an LF-MMI model.
        lexicon: more pronunciations for `align`. They replace the model's for the same word.
        detect_speech: transcribe only what the speech detector finds. Turn it off for song.

    Example:
        Recognizer("work/lfmmi/exp/mono/asterisk_fr/model")("call.wav").text
    """

    def __init__(
        self,
        model_dir: str | os.PathLike[str],
        engine: str = "native",
        lexicon: str | os.PathLike[str] | None = None,
        device: str = "cpu",
        detect_speech: bool = True,
    ) -> None:
        self._folder = folder = Path(model_dir)
        self._lexicon = Path(lexicon) if lexicon else None
        manifest = read_manifest(folder)
        self._detect_speech = detect_speech and manifest.get("detect_speech", True)
        fitted = manifest.get("calibration")
        self._calibration = build(Calibration, fitted, folder) if fitted else None
        if device != "cpu":
            require_usable_gpu()
        self._transcriber: Any
        # Each method's imports take a second or more, so only the model's own are made.
        if manifest["method"] == "lfmmi":
            from espnet_ext.lfmmi.transcriber import LfmmiTranscriber

            self._transcriber = LfmmiTranscriber(folder, manifest, engine, device)
        elif manifest["method"] == "whisper":
            from espnet_ext.whisper_baseline import WhisperTranscriber

            self._transcriber = WhisperTranscriber(folder, manifest, device)
        else:
            with redirect_stderr(io.StringIO()):  # ESPnet says that it lacks flash attention
                from espnet_ext.attention.transcriber import AttentionTranscriber

            self._transcriber = AttentionTranscriber(folder, manifest, device)

    @property
    def sample_rate(self) -> int:
        return self._transcriber.sample_rate

    def __call__(
        self, audio: Audio, sample_rate: int | None = None, times: bool = False
    ) -> Transcript:
        """`audio` is a file, as a path, as bytes or open for binary reading, or else samples.

        Samples are (N,) or (N, channels): floats in [-1, 1], or int16. `sample_rate` is theirs,
        and defaults to the model's.
        """
        return self.batch([audio], sample_rate, times)[0]

    def batch(
        self, audios: Sequence[Audio], sample_rate: int | None = None, times: bool = False
    ) -> list[Transcript]:
        """The same as a call for each, but faster."""
        return list(self.each((self._blocks(audio, sample_rate) for audio in audios), times))

    def each(
        self, recordings: Iterable[Iterable[np.ndarray]], times: bool = False
    ) -> Iterator[Transcript]:
        """For any amount of audio, of which only some minutes are held at a time.

        A recording is a series of (N,) blocks of float32 samples at `sample_rate`.
        """
        # The transcripts that are not yet given out, and their stretches that are not yet decoded.
        transcripts: list[Transcript] = []
        waiting: list[tuple[Transcript, Stretch]] = []
        size = 0
        for blocks in recordings:
            transcripts.append(Transcript([], [] if times else None))
            for stretch in stretches_of_speech(blocks, self.sample_rate, self._detect_speech):
                if size >= _BATCH_SECONDS * self.sample_rate:
                    self._add_words(waiting, times)
                    yield from transcripts[:-1]
                    transcripts, waiting, size = transcripts[-1:], [], 0
                if len(stretch.samples) >= _MIN_SECONDS * self.sample_rate:
                    waiting.append((transcripts[-1], stretch))
                    size += len(stretch.samples)
        self._add_words(waiting, times)
        yield from transcripts

    def _add_words(self, waiting: list[tuple[Transcript, Stretch]], times: bool) -> None:
        decode = self._transcriber.cued_words if times else self._transcriber.words
        found = decode([stretch.samples for _, stretch in waiting])
        for (transcript, stretch), words in zip(waiting, found, strict=True):
            if transcript.spans is not None:
                spans = self._spans(words, stretch)
                transcript.spans.extend(spans)
                words = [span.label for span in spans]
            transcript.words.extend(words)

    def _spans(self, words: list[CuedWord], stretch: Stretch) -> list[Span]:
        spans = self._calibration(words) if self._calibration else [word.span for word in words]
        trimmed = Pauses(stretch.samples, self.sample_rate).trim_words(spans)
        return [span.moved(stretch.start / self.sample_rate) for span in trimmed]

    def align(self, audio: Audio, text: str, sample_rate: int | None = None) -> Alignment:
        """The times and confidences of the words of `text`, and of their phones.

        The text is cleaned as the model's training transcripts were. What is not spoken gets no
        times, and the result lists it.
        """
        return self.aligner.align(self._blocks(audio, sample_rate), text)

    def check(self, audio: Audio, text: str, sample_rate: int | None = None) -> Reading:
        """How `text` was read: each word's status, and the words correct per minute."""
        return self.aligner.check(self._blocks(audio, sample_rate), text)

    @cached_property
    def aligner(self) -> Aligner:
        """Its `align` and `check` take a recording in blocks, as `each` does."""
        from espnet_ext.alignment.model_aligner import aligner_of

        return aligner_of(self._folder, self._transcriber, self._lexicon, self._detect_speech)

    def _blocks(self, audio: Audio, sample_rate: int | None) -> Iterator[np.ndarray]:
        if hasattr(audio, "read"):
            require(not isinstance(audio, io.TextIOBase), "open the audio file in the mode 'rb'")
            audio = audio.read()
        if isinstance(audio, str | os.PathLike):
            return finite(audio_blocks(Path(audio), self.sample_rate))
        if isinstance(audio, bytes | bytearray | memoryview):
            return finite(audio_blocks(bytes(audio), self.sample_rate))
        return finite([self._samples(audio, sample_rate or self.sample_rate)])

    def _samples(self, audio: Any, sample_rate: int) -> np.ndarray:
        samples = audio.numpy(force=True) if isinstance(audio, torch.Tensor) else np.asarray(audio)
        require(samples.dtype == np.int16 or samples.dtype.kind == "f", "give floats or int16")
        samples = samples / np.float32(32768) if samples.dtype == np.int16 else samples
        samples = samples.astype(np.float32, copy=False)
        if samples.ndim == 2:  # soundfile puts channels last, torchaudio first
            samples = samples.T if len(samples) <= samples.shape[1] else samples
            samples = mix_down(samples) if samples.size else samples.ravel()
        require(samples.ndim == 1, f"expected the samples of one recording, got {samples.shape}")
        return resample(samples, sample_rate, self.sample_rate)
