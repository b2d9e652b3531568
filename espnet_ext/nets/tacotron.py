"""ESPnet's Tacotron 2, with the same weights and a faster teacher-forced pass."""

from collections.abc import Iterable
from typing import Any

import torch
from espnet2.tts.tacotron2.tacotron2 import Tacotron2
from torch import Tensor, nn
from torch.nn import functional

from espnet_ext.config import require
from espnet_ext.nets.attention_lstm import Attention, AttentionLstm
from espnet_ext.nets.blstm import run_blstm
from espnet_ext.nets.packing import valid_mask


class BatchedTacotron2(Tacotron2):
    """Takes texts in any order, and its convolutions never read the padding."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        extras = (self.use_gst, self.spks, self.langs, self.output_activation_fn)
        require(
            settings.get("atype", "location") == "location" and not any(extras),
            "the speech chain takes location attention, and no GST, ids or output activation",
        )
        require(self.enc.blstm is not None, "elayers must be at least 1")

    def _forward(
        self, xs: Tensor, ilens: Tensor, ys: Tensor, olens: Tensor, spembs: Tensor, **_: Any
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Frames after and before the postnet, stop logits, and (B, steps, tokens) attention."""
        decoder, factor = self.dec, self.reduction_factor
        memory = self._encode(xs, ilens)
        if self.spk_embed_dim is not None:
            memory = self._integrate_with_spk_embed(memory, spembs)
        previous = functional.pad(ys[:, factor - 1 :: factor][:, :-1], (0, 0, 1, 0)).transpose(0, 1)
        outputs, weights = self._decode(memory, ilens, self._prenet(previous))
        before = decoder.feat_out(outputs).unflatten(2, (self.odim, factor)).transpose(1, 2)
        after = before = before.flatten(2)
        if decoder.postnet is not None:
            after = before + _convolved(decoder.postnet.postnet, before, olens // factor * factor)
        return after.mT, before.mT, decoder.prob_out(outputs).flatten(1), weights

    def reconstruct(
        self, text: Tensor, text_lengths: Tensor, frames: Tensor, lengths: Tensor, xvectors: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Predict each of the (B, T, D) `frames` from the (B, L) text and the real ones before it.

        Also returns the (B, ceil(T / reduction_factor), L + 1) attention.
        """
        factor = self.reduction_factor
        text = functional.pad(text, (0, 1)).scatter(1, text_lengths[:, None], self.eos)
        text = text.where(valid_mask(text_lengths + 1, text.shape[1]), self.padding_idx)
        # The last step would otherwise be dropped, with the frames that do not fill it.
        padded = functional.pad(frames, (0, 0, 0, -frames.shape[1] % factor))
        whole_steps = lengths + -lengths % factor
        after, _, _, weights = self._forward(text, text_lengths + 1, padded, whole_steps, xvectors)
        valid = valid_mask(lengths, frames.shape[1])[..., None]
        return after[:, : frames.shape[1]].where(valid, 0.0), weights

    def _encode(self, text: Tensor, lengths: Tensor) -> Tensor:
        encoder = self.enc
        embedded = encoder.embed(text).mT
        convolved = _convolved(encoder.convs or (), embedded, lengths, encoder.use_residual)
        memory = run_blstm(encoder.blstm, convolved.permute(2, 0, 1).contiguous(), lengths)
        return memory.transpose(0, 1).contiguous()

    def _prenet(self, frames: Tensor) -> Tensor:
        # ESPnet drops out here in eval mode too, to vary free-running speech.
        prenet = self.dec.prenet
        for layer in prenet.prenet if prenet is not None else ():
            frames = functional.dropout(layer(frames), prenet.dropout_rate, self.training)
        return frames

    def _decode(self, memory: Tensor, lengths: Tensor, inputs: Tensor) -> tuple[Tensor, Tensor]:
        decoder, steps = self.dec, len(inputs)
        lstm = AttentionLstm(
            Attention(decoder.att, memory, lengths, steps),
            [getattr(layer, "cell", layer) for layer in decoder.lstm],
            steps,
            context_first=True,
            zoneout=getattr(decoder.lstm[0], "zoneout_rate", 0.0),
            training=self.training,
        )
        hidden, context, weights = lstm.teacher_forced(inputs, self.cumulate_att_w)
        return torch.cat([hidden, context], 2) if decoder.use_concate else hidden, weights


def _convolved(
    layers: Iterable[nn.Module], inputs: Tensor, lengths: Tensor, residual: bool = False
) -> Tensor:
    valid = valid_mask(lengths, inputs.shape[2])[:, None]
    for layer in layers:
        outputs = layer(inputs.where(valid, 0.0))
        inputs = inputs + outputs if residual else outputs
    return inputs
