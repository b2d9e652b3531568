"""SpecAugment and vocal tract length perturbation that respect lengths and copy their input."""

import torch
from espnet2.asr.specaug.abs_specaug import AbsSpecAug
from torch import Tensor

from espnet_ext.config import require

_MEL_BREAK_HZ = 700.0
_WARP_KNEE = 0.8  # of the Nyquist frequency; above it the warp returns to the identity


class SpectralAugment(AbsSpecAug):
    """SpecAugment's masks (Park et al., 2019) after VTLP (Jaitly and Hinton, 2013).

    Args:
        freq_masks, freq_width: how many masks, and the most bins that one covers.
        time_masks_per_second, time_width: how many masks, and the most frames that one covers.
        warp: the range of VTLP factors. Above 1 raises the formants, towards a child's.
        tempo: the range of factors on the speaking rate. Frames are dropped or repeated.
        num_bins: the height of one feature map, if the input holds several side by side.
        sample_rate: needed to turn a warp in Hz into one in mel bins.
        frames_per_second: of the features.
    """

    def __init__(
        self,
        freq_masks: int = 2,
        freq_width: int = 6,
        time_masks_per_second: float = 1.0,
        time_width: int = 10,
        warp: list[float] | None = None,
        tempo: list[float] | None = None,
        num_bins: int | None = None,
        sample_rate: int = 16000,
        frames_per_second: float = 100,
    ) -> None:
        super().__init__()
        sizes = (freq_masks, freq_width, time_masks_per_second, time_width)
        require(min(sizes) >= 0, "mask counts and widths cannot be negative")
        require(
            warp is None or (len(warp) == 2 and 0.7 <= warp[0] <= warp[1] <= 1.4),
            "warp must be [low, high], between 0.7 and 1.4",
        )
        require(
            tempo is None or (len(tempo) == 2 and 0.5 <= tempo[0] <= tempo[1] <= 2),
            "tempo must be [low, high], between 0.5 and 2",
        )
        self.freq_masks, self.freq_width = freq_masks, freq_width
        self.time_masks_per_frame = time_masks_per_second / frames_per_second
        self.time_width = time_width
        self.warp, self.tempo, self.num_bins, self.sample_rate = warp, tempo, num_bins, sample_rate

    def forward(self, speech: Tensor, lengths: Tensor, views: int = 1) -> tuple[Tensor, Tensor]:
        """(B, T, D) -> (views * B, T', D). The views of an utterance share their timing.

        A mask holds the utterance's mean; padding comes out as 0.
        """
        # Under mixed precision the warp would give half precision, and a GPU's sums full.
        with torch.autocast(speech.device.type, enabled=False):
            return self._augmented(speech, lengths, views)

    def _augmented(self, speech: Tensor, lengths: Tensor, views: int) -> tuple[Tensor, Tensor]:
        if self.tempo:
            factors = speech.new_empty(len(speech)).uniform_(*self.tempo)
            speech, lengths = _at_tempo(speech, lengths, factors)
        speech, lengths = speech.repeat(views, 1, 1), lengths.repeat(views)
        batch, frames, size = speech.shape
        bins = self.num_bins or size
        valid = torch.arange(frames, device=speech.device) < lengths[:, None]
        maps = speech.view(batch, frames, -1, bins)
        maps[~valid] = 0
        if self.warp:
            factors = speech.new_empty(batch).uniform_(*self.warp)
            warps = warp_matrices(factors, bins, self.sample_rate)
            maps = (maps.flatten(1, 2) @ warps).view_as(maps)
        mean = maps.sum(1, keepdim=True) / lengths.clamp(min=1)[:, None, None, None]
        heights = torch.full_like(lengths, bins)
        in_freq = _masks(heights, bins, torch.full_like(lengths, self.freq_masks), self.freq_width)
        # Rounded at random, so that short utterances get their share.
        counts = lengths * self.time_masks_per_frame + torch.rand(batch, device=speech.device)
        in_time = _masks(lengths, frames, counts.long(), self.time_width)
        if self.freq_masks:
            maps = maps.lerp(mean, (in_freq[:, None] & valid[..., None])[:, :, None].to(maps))
        utterances, times = in_time.nonzero(as_tuple=True)
        maps[utterances, times] = mean[utterances, 0]
        return maps.view(batch, frames, size), lengths


def _at_tempo(speech: Tensor, lengths: Tensor, factors: Tensor) -> tuple[Tensor, Tensor]:
    new_lengths = (lengths / factors).ceil().long()
    times = torch.arange(int(new_lengths.max()), device=speech.device) * factors[:, None]
    times = times.round().long().minimum(lengths[:, None] - 1)
    return speech[torch.arange(len(speech), device=speech.device)[:, None], times], new_lengths


def _masks(lengths: Tensor, size: int, counts: Tensor, width: int) -> Tensor:
    """(B, size): true inside `counts[b]` random spans that lie within `lengths[b]`."""
    most, device = int(counts.max()), lengths.device
    widths = torch.randint(width + 1, (len(lengths), most), device=device)
    widths = widths.minimum(lengths[:, None] // 2)
    widths = widths * (torch.arange(most, device=device) < counts[:, None])
    starts = (torch.rand(widths.shape, device=device) * (lengths[:, None] - widths + 1)).long()
    edges = torch.zeros(len(lengths), size + 1, dtype=torch.long, device=device)
    edges.scatter_add_(1, starts, torch.ones_like(starts))
    edges.scatter_add_(1, starts + widths, -torch.ones_like(starts))
    return edges.cumsum(1)[:, :size] > 0


def warp_matrices(factors: Tensor, bins: int, sample_rate: int) -> Tensor:
    """(B,) -> (B, bins, bins) interpolations that move energy at f Hz to `factor * f`."""
    nyquist = sample_rate / 2
    step = torch.log1p(factors.new_tensor(nyquist / _MEL_BREAK_HZ)) / (bins + 1)
    index = torch.arange(bins, device=factors.device)
    hertz = _MEL_BREAK_HZ * torch.expm1((index + 1) * step)
    factors = factors[:, None]
    knee = _WARP_KNEE * nyquist * factors.clamp(max=1)
    above = nyquist - (nyquist - hertz) * (nyquist - knee / factors) / (nyquist - knee)
    origin = torch.where(hertz <= knee, hertz / factors, above)
    position = (torch.log1p(origin / _MEL_BREAK_HZ) / step - 1).clamp(0, bins - 1)
    return (1 - (position[:, None, :] - index[:, None]).abs()).clamp(min=0)
