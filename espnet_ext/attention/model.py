"""ESPnet's ASR model as our tasks train it."""

from typing import Any

from espnet2.asr.espnet_model import ESPnetASRModel
from torch import Tensor

from espnet_ext.nets.packing import valid_mask

Stats = dict[str, Tensor]


class AsrModel(ESPnetASRModel):
    """Its loss is a mean over tokens, and text may be padded with anything."""

    def forward(
        self, speech: Tensor, speech_lengths: Tensor, text: Tensor, text_lengths: Tensor, **_: Any
    ) -> tuple[Tensor, Stats, Tensor]:
        text = self.without_padding(text, text_lengths)
        loss, stats, weight = super().forward(speech, speech_lengths, text, text_lengths)
        if not self.criterion_att.normalize_length:
            loss = loss / (text_lengths + 1).float().mean()
        return loss, stats | {"loss": loss.detach()}, weight

    def without_padding(self, text: Tensor, lengths: Tensor) -> Tensor:
        return text.where(valid_mask(lengths, text.shape[1]), self.ignore_id)
