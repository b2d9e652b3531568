"""A trained model folder as a function from audio to text."""

import io
import os
from collections.abc import Sequence
from contextlib import redirect_stderr
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np
import torch

from espnet_ext.config import require
from espnet_ext.data.audio import mix_down, read_audio, resample
from espnet_ext.data.time_marks import Span
from espnet_ext.gpu_check import require_usable_gpu
from espnet_ext.model_folder import read_manifest

if TYPE_CHECKING:
    from espnet_ext.lfmmi.align import Alignment

Audio = (
    str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes] | np.ndarray | torch.Tensor
)
_MIN_SECONDS = 0.1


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

    Example:
        Recognizer("work/lfmmi/exp/mono/asterisk_fr/model")("call.wav").text
    """

    def __init__(
        self,
        model_dir: str | os.PathLike[str],
        engine: str = "native",
        lexicon: str | os.PathLike[str] | None = None,
        device: str = "cpu",
    ) -> None:
        self._folder = folder = Path(model_dir)
        manifest = read_manifest(folder)
        if device != "cpu":
            require_usable_gpu()
        self._transcriber: Any
        # Each method's imports take a second or more, so only the model's own are made.
        if manifest["method"] == "lfmmi":
            from espnet_ext.lfmmi.transcriber import LfmmiTranscriber

            extra = Path(lexicon) if lexicon else None
            self._transcriber = LfmmiTranscriber(folder, manifest, engine, extra, device)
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

    def require_alignment(self) -> None:
        require(
            hasattr(self._transcriber, "align"),
            f"{self._folder} is an attention model, and only LF-MMI models align",
        )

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
        recordings = [self._checked_samples(audio, sample_rate) for audio in audios]
        if not times:
            return list(map(Transcript, self._transcriber.words(recordings)))
        return [
            Transcript([x.label for x in own], own) for own in self._transcriber.spans(recordings)
        ]

    def align(self, audio: Audio, text: str, sample_rate: int | None = None) -> Alignment:
        """The times and confidences of the words of `text`, and of their phones.

        The text is cleaned as the model's training transcripts were.
        """
        self.require_alignment()
        return self._transcriber.align(self._checked_samples(audio, sample_rate), text)

    def _checked_samples(self, audio: Audio, sample_rate: int | None) -> np.ndarray:
        samples = self._samples(audio, sample_rate or self.sample_rate)
        require(bool(np.isfinite(samples).all()), "the audio has NaN or infinite samples")
        return samples if len(samples) >= _MIN_SECONDS * self.sample_rate else samples[:0]

    def _samples(self, audio: Audio, sample_rate: int) -> np.ndarray:
        if isinstance(audio, str | os.PathLike):
            return read_audio(Path(audio), self.sample_rate)
        if hasattr(audio, "read"):
            require(not isinstance(audio, io.TextIOBase), "open the audio file in the mode 'rb'")
            audio = audio.read()
        if isinstance(audio, bytes | bytearray | memoryview):
            return read_audio(bytes(audio), self.sample_rate)
        samples = audio.numpy(force=True) if isinstance(audio, torch.Tensor) else np.asarray(audio)
        require(samples.dtype == np.int16 or samples.dtype.kind == "f", "give floats or int16")
        samples = samples / np.float32(32768) if samples.dtype == np.int16 else samples
        samples = samples.astype(np.float32, copy=False)
        if samples.ndim == 2:  # soundfile puts channels last, torchaudio first
            samples = samples.T if len(samples) <= samples.shape[1] else samples
            samples = mix_down(samples) if samples.size else samples.ravel()
        require(samples.ndim == 1, f"expected the samples of one recording, got {samples.shape}")
        return resample(samples, sample_rate, self.sample_rate)
