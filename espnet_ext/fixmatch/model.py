"""ESPnet's ASR model, with a consistency loss on unlabelled speech."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import torch
from espnet2.asr.espnet_model import ESPnetASRModel
from torch import Tensor
from torch.nn import functional

from espnet_ext.attention.letter_ctc import LetterCtc
from espnet_ext.attention.model import AsrModel, Stats
from espnet_ext.attention.recognize import encode
from espnet_ext.fixmatch.config import FixMatchConfig
from espnet_ext.nets.packing import valid_mask
from espnet_ext.training.teacher import follow_student

_CONFIDENCE_MOMENTUM = 0.02


class _Outputs(NamedTuple):
    tokens: Tensor  # (B, L + 1, V) log-probabilities, after each part of the prefix
    frames: Tensor | None  # (B, T, V) from the CTC branch
    lengths: Tensor


class FixMatchModel(AsrModel):
    """Its `specaug` makes the strong view. Both losses are means over tokens.

    Beyond `ESPnetASRModel`'s, the state dict holds only `confidence` and `teacher.*`.
    """

    confidence: Tensor

    def __init__(self, config: FixMatchConfig, frames_per_second: float, **parts: Any) -> None:
        super().__init__(**parts)
        self.config, self.narrow_masks = config, config.narrow_masks(frames_per_second)
        self.register_buffer("confidence", torch.tensor(config.threshold, dtype=torch.float32))
        self.teacher: ESPnetASRModel | None = None
        self._parts = parts

    def start_teacher(self) -> None:
        """The teacher starts as a copy of the student, so call this after any weight transfer."""
        if self.config.ema_decay:
            self.teacher = ESPnetASRModel(**copy.deepcopy(self._parts)).requires_grad_(False)

    def update_teacher(self, decay: float) -> None:
        if self.teacher is not None:
            follow_student(self.teacher, self, decay)

    @contextmanager
    def labeller(self) -> Iterator[ESPnetASRModel]:
        """The model that labels, without dropout, augmentation or gradient."""
        was_training = self.training
        self.eval()
        try:
            with torch.no_grad():
                yield self.teacher or self
        finally:
            self.train(was_training)

    def forward(  # type: ignore[override]
        self,
        speech: Tensor,
        speech_lengths: Tensor,
        text: Tensor,
        text_lengths: Tensor,
        unlabelled: Tensor | None = None,
        unlabelled_lengths: Tensor | None = None,
        prefix: Tensor | None = None,
        prefix_lengths: Tensor | None = None,
        weak: Tensor | None = None,
        **_: Any,
    ) -> tuple[Tensor, Stats, Tensor]:
        """Return the loss, statistics, and the number of labelled utterances.

        Args:
            unlabelled: (U, T, D) features.
            prefix: (U, L) tokens that the decoder is fed for both views.
            weak: (U, T, D). By default, `unlabelled` under narrow masks.
        """
        loss, stats, weight = super().forward(speech, speech_lengths, text, text_lengths)
        if unlabelled is None:
            return loss, stats, weight
        assert unlabelled_lengths is not None and prefix is not None and prefix_lengths is not None
        inputs = unlabelled, unlabelled_lengths, prefix, prefix_lengths
        if self.config.weak_view == "none":
            extra, own, _weight = super().forward(*inputs)
            more = {"agreement": own["acc"]}
        else:
            extra, more = self._consistency(*inputs, weak)
        loss = loss + self.config.weight * extra
        more |= {
            "loss": loss,
            "loss_unlabelled": extra,
            "empty": (prefix_lengths == 0).float().mean(),
        }
        return loss, stats | {name: value.detach().view(1) for name, value in more.items()}, weight

    def _consistency(
        self,
        speech: Tensor,
        lengths: Tensor,
        prefix: Tensor,
        prefix_lengths: Tensor,
        weak: Tensor | None,
    ) -> tuple[Tensor, Stats]:
        weak = self.narrow_masks(speech, lengths)[0] if weak is None else weak
        with self.labeller() as labeller:
            taught = _outputs(labeller, weak, lengths, prefix, prefix_lengths)
        learnt = _outputs(self, speech, lengths, prefix, prefix_lengths)
        # Learning to end at once is how a recogniser collapses, so empty prefixes teach nothing.
        has_text = prefix_lengths > 0
        counted = valid_mask(prefix_lengths + 1, taught.tokens.shape[1]) & has_text[:, None]
        count = counted.sum().clamp(min=1)
        best, labels = taught.tokens.max(2)
        threshold = self._threshold((best.exp() * counted).sum() / count)
        accepted = counted & (best.exp() > threshold)
        ctc_loss = best.new_zeros(())
        if self.ctc and self.config.ctc_consistency:
            # A decoder that is fed a wrong prefix still trusts it. CTC sees only the audio.
            units = prefix, prefix_lengths
            units = self.ctc.targets(*units) if isinstance(self.ctc, LetterCtc) else units
            heard = (-_ctc_losses(taught, *units) / (units[1] + 1)).exp()
            is_heard = has_text & (heard > threshold)
            accepted &= is_heard[:, None]
            ctc_loss = _ctc_losses(learnt, *units).where(is_heard, 0.0).sum()
        surprise = -learnt.tokens.gather(2, labels[..., None])[..., 0].where(accepted, 0.0).sum()
        loss = (1 - self.ctc_weight) * surprise + self.ctc_weight * ctc_loss
        uses = labels.new_zeros(self.vocab_size).index_add(
            0, labels.flatten(), counted.flatten().long()
        )
        return loss / count, {
            "accepted": accepted.sum() / count,
            "agreement": (counted & (learnt.tokens.argmax(2) == labels)).sum() / count,
            "commonest": uses.max() / count,
            "threshold": threshold.clone(),
        }

    def _threshold(self, confidence: Tensor) -> Tensor:
        """If adaptive, the labeller's recent mean confidence (FreeMatch; Wang et al., 2023)."""
        if self.config.adaptive_threshold:
            self.confidence.lerp_(confidence, _CONFIDENCE_MOMENTUM)
        return self.confidence


def _outputs(
    model: ESPnetASRModel, speech: Tensor, lengths: Tensor, prefix: Tensor, prefix_lengths: Tensor
) -> _Outputs:
    memory, lengths = encode(model, speech, lengths)
    fed = functional.pad(prefix, (1, 0), value=model.sos)
    logits = model.decoder(memory, lengths, fed, prefix_lengths + 1)[0]
    frames = model.ctc.log_softmax(memory).float() if model.ctc else None
    return _Outputs(logits.float().log_softmax(2), frames, lengths)


def _ctc_losses(outputs: _Outputs, text: Tensor, text_lengths: Tensor) -> Tensor:
    """(B,). Text that cannot fit has an infinite loss, or 0 where a gradient must stay finite."""
    assert outputs.frames is not None
    inputs = outputs.frames.transpose(0, 1), text, outputs.lengths, text_lengths
    return functional.ctc_loss(
        *inputs, reduction="none", zero_infinity=outputs.frames.requires_grad
    )
