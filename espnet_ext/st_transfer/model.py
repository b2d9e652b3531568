"""Speech translation with the parameters of a recogniser, so that each can start from the other."""

from typing import Any

from torch import Tensor

from espnet_ext.attention.model import AsrModel, Stats
from espnet_ext.attention.recognize import encode


class StModel(AsrModel):
    """The decoder learns the translation. CTC cannot reorder, so it learns the transcript."""

    def forward(  # type: ignore[override]
        self,
        speech: Tensor,
        speech_lengths: Tensor,
        text: Tensor,
        text_lengths: Tensor,
        transcript: Tensor | None = None,
        transcript_lengths: Tensor | None = None,
        **_: Any,
    ) -> tuple[Tensor, Stats, Tensor]:
        if transcript is None or transcript_lengths is None:
            return super().forward(speech, speech_lengths, text, text_lengths)
        memory = encode(self, speech, speech_lengths)
        text = self.without_padding(text, text_lengths)
        translating, accuracy, *_rates = self._calc_att_loss(*memory, text, text_lengths)
        if not self.criterion_att.normalize_length:
            translating = translating / (text_lengths + 1).float().mean()
        transcript = self.without_padding(transcript, transcript_lengths)
        hearing = self.ctc(*memory, transcript, transcript_lengths)
        hearing = hearing / (transcript_lengths + 1).float().mean()
        loss = translating.lerp(hearing.to(translating), self.ctc_weight)
        stats = {"loss": loss, "loss_att": translating, "loss_ctc": hearing}
        stats["acc"] = loss.new_tensor(accuracy)
        weight = speech_lengths.new_tensor([len(speech)])
        return loss, {name: value.detach().view(1) for name, value in stats.items()}, weight
