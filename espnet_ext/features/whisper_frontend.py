"""`frontend: hf_whisper`, for stock ESPnet's recipes, which train on samples."""

import torch
from espnet2.asr.frontend.abs_frontend import AbsFrontend
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from espnet_ext.config import require
from espnet_ext.features.kinds.whisper_mel import WhisperMelFeatures


class WhisperMelFrontend(AbsFrontend):
    def __init__(self, fs: int | str = 16000, num_bins: int = 80) -> None:
        super().__init__()
        require(str(fs).lower() in ("16000", "16k"), f"Whisper needs audio at 16 kHz, not {fs}")
        self._features = WhisperMelFeatures(num_bins)

    def output_size(self) -> int:
        return self._features.size

    def forward(self, input: Tensor, input_lengths: Tensor) -> tuple[Tensor, Tensor]:  # noqa: A002
        """(B, N) samples -> (B, T, num_bins), and the (B,) lengths."""
        own = zip(input.numpy(force=True), input_lengths.tolist(), strict=True)
        mels = [torch.from_numpy(self._features(samples[:count])) for samples, count in own]
        return pad_sequence(mels, True).to(input.device), input_lengths.new_tensor(
            [*map(len, mels)]
        )
