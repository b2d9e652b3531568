"""The upper layers of a pretrained speech encoder, which train with the recogniser."""

from espnet2.asr.preencoder.abs_preencoder import AbsPreEncoder
from torch import Tensor, nn

from espnet_ext.nets.packing import Packing, valid_mask


def evened_out(frames: Tensor) -> Tensor:
    """Whisper makes a few frames 25 times the size of the rest, which would swamp a batch norm."""
    return nn.functional.layer_norm(frames, frames.shape[-1:])


class TunedLayers(nn.Module):
    def __init__(
        self, count: int, size: int, heads: int, inner_size: int, norm_first: bool
    ) -> None:
        super().__init__()
        options = {"batch_first": True, "norm_first": norm_first}
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(size, heads, inner_size, 0.0, "gelu", **options)  # type: ignore[arg-type]
            for _ in range(count)
        )

    def forward(self, frames: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """(B, T, size) -> the same."""
        is_padding = ~valid_mask(lengths.to(frames.device).clamp(min=1), frames.shape[1])
        for layer in self.layers:
            frames = layer(frames, src_key_padding_mask=is_padding)
        return frames, lengths


class PretrainedInput(AbsPreEncoder):
    """For attention models: any tuned layers, then norms over each frame and each unit."""

    def __init__(self, size: int, tuned: TunedLayers | None) -> None:
        super().__init__()
        self.tuned, self.norm = tuned, nn.BatchNorm1d(size, affine=False)

    def output_size(self) -> int:
        return self.norm.num_features

    def forward(self, frames: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        frames = self.tuned(frames, lengths)[0] if self.tuned else frames
        packing = Packing(lengths.to(frames.device))
        return packing.pad(self.norm(evened_out(packing.pack(frames)))), lengths
