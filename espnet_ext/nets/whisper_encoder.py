"""Whisper's encoder (Radford et al., 2023), on each utterance's own frames instead of 30 s."""

from typing import Any

import torch
from espnet2.asr.encoder.abs_encoder import AbsEncoder
from torch import Tensor, nn
from torch.nn import functional

from espnet_ext.config import require
from espnet_ext.features.kinds.whisper_mel import DYNAMIC_RANGE, SILENCE
from espnet_ext.features.precision import mixed_precision
from espnet_ext.nets import whisper_padding
from espnet_ext.nets.packed_attention import PackedAttention
from espnet_ext.nets.packing import Packing, valid_mask
from espnet_ext.nets.pretrained_linear import freeze_layers
from espnet_ext.nets.whisper_layers import Layer, fill, in_autocast_precision, read_part


# ESPnet refuses a front end before an encoder with "Whisper" in its class's name.
class UnpaddedEncoder(AbsEncoder):
    """`encoder: hf_whisper`. It reads the features `whisper_mel`.

    Args:
        model: the folder of a Whisper in Hugging Face's format.
        frozen_layers: so many of the first layers are not trained.
        lora_rank: above 0, the other layers' matrices learn only through LoRA.
        silence_frames: of 20 ms, added after the speech. With much fewer, Whisper at first misses
            words in a clip that ends abruptly, until training has taught it otherwise.
        config: stands for `model` in a saved network.
    """

    is_exact_under_padding = True

    def __init__(
        self,
        input_size: int,
        model: str = "",
        frozen_layers: int = 0,
        lora_rank: int = 0,
        dropout: float = 0.0,
        silence_frames: int = 40,
        config: dict[str, Any] | None = None,
    ) -> None:
        super().__init__()
        config, weights = read_part("encoder", model, config)
        self.config = config
        require(silence_frames >= 0, "silence_frames cannot be negative")
        self.added_frames = silence_frames + whisper_padding.SPREAD_FRAMES
        size, bins = config["d_model"], config["num_mel_bins"]
        require(input_size == bins, f"this Whisper reads {bins} mel bins, not {input_size}")
        with torch.device("meta"):
            self.conv1 = nn.Conv1d(bins, size, 3, padding=1)
            self.conv2 = nn.Conv1d(size, size, 3, stride=2, padding=1)
            self.embed_positions = nn.Embedding(config["max_source_positions"], size)
            self.layers: Any = nn.ModuleList(
                Layer(size, config["encoder_attention_heads"], config["encoder_ffn_dim"], dropout)
                for _ in range(config["encoder_layers"])
            )
            self.layer_norm = nn.LayerNorm(size)
        fill(self, weights)
        for part in (self.conv1, self.conv2, self.embed_positions):
            part.requires_grad_(False)
        freeze_layers(self.layers, frozen_layers, lora_rank)

    def output_size(self) -> int:
        return self.conv2.out_channels

    def forward(
        self, xs_pad: Tensor, ilens: Tensor, prev_states: Tensor | None = None
    ) -> tuple[Tensor, Tensor, None]:
        """(B, T, bins) -> (B, T / 2 + `added_frames`, D), and the new lengths."""
        ilens, window = ilens.to(xs_pad.device), self.embed_positions.num_embeddings
        packing = Packing((ilens + 1) // 2 + self.added_frames)
        positions = packing.pack(whisper_padding.positions(packing.lengths, window))
        counts = whisper_padding.log_counts(packing.lengths, window)[:, None]
        with mixed_precision(xs_pad.device.type):
            hidden = functional.gelu(self.conv1(self._with_silence(xs_pad, ilens).mT))
            hidden = functional.gelu(packing.pack(self.conv2(hidden).mT))
            hidden = hidden + self.embed_positions(positions)
            attend = PackedAttention(packing, packing, in_autocast_precision(counts))
            for layer in self.layers:
                hidden = layer.feed_forward(layer.attend_to_itself(hidden, attend))
        return packing.pad(self.layer_norm(hidden)), packing.lengths, None

    def _with_silence(self, mels: Tensor, lengths: Tensor) -> Tensor:
        """Enough after each utterance for the added frames, and for the convolutions to see."""
        mels = functional.pad(mels, (0, 0, 0, 2 * (self.added_frames + 2)))
        valid = valid_mask(lengths, mels.shape[1])[..., None]
        loudest = mels.where(valid, -torch.inf).amax((1, 2), keepdim=True)
        return mels.where(valid, (loudest - DYNAMIC_RANGE).clamp(min=SILENCE))
