"""ESPnet's ASR model as our tasks train it."""

from typing import Any

from espnet2.asr.espnet_model import ESPnetASRModel
from espnet2.legacy.nets.pytorch_backend.transformer.add_sos_eos import add_sos_eos
from torch import Tensor

from espnet_ext.nets.cross_entropy import summed_cross_entropy
from espnet_ext.nets.packing import valid_mask
from espnet_ext.nets.whisper_decoder import WhisperDecoder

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

    def _calc_att_loss(
        self, memory: Tensor, frames: Tensor, text: Tensor, text_lengths: Tensor
    ) -> tuple[Any, ...]:
        """With Whisper's 50,000 tokens, ESPnet's own loss takes a quarter of an update's time."""
        if not isinstance(self.decoder, WhisperDecoder):
            return super()._calc_att_loss(memory, frames, text, text_lengths)
        fed, wanted = add_sos_eos(text, self.sos, self.eos, self.ignore_id)
        logits = self.decoder.output(self.decoder.states(memory, frames, fed, text_lengths + 1))
        wanted, criterion = wanted[wanted != self.ignore_id], self.criterion_att
        loss = summed_cross_entropy(logits, wanted, criterion.smoothing)
        is_best = logits.detach().gather(1, wanted[:, None])[:, 0] == logits.detach().amax(1)
        accuracy = is_best.float().mean().item()
        return loss / len(wanted if criterion.normalize_length else text), accuracy, None, None

    def without_padding(self, text: Tensor, lengths: Tensor) -> Tensor:
        return text.where(valid_mask(lengths, text.shape[1]), self.ignore_id)
