"""wav2vec 2.0 (XLS-R and MMS too), HuBERT, data2vec or WavLM as an encoder that is fine-tuned."""

from pathlib import Path
from typing import Any

import torch
from espnet2.asr.encoder.abs_encoder import AbsEncoder
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from espnet_ext.config import require
from espnet_ext.features.precision import mixed_precision
from espnet_ext.nets.packing import valid_mask
from espnet_ext.nets.pretrained_linear import PretrainedLinear, freeze_layers

_OVERHANG = 80  # samples by which the convolutions' window is longer than their step
# Layer drop would leave weights without a gradient, and `specaug` does the masking.
_NO_AUGMENTATION = {"layerdrop": 0.0, "mask_time_prob": 0.0, "mask_feature_prob": 0.0}


class Wav2Vec2Encoder(AbsEncoder):
    """`encoder: hf_wav2vec2`. Its convolutions stay frozen, as in its makers' fine-tuning.

    Args:
        model: the folder of a model in Hugging Face's format.
        frozen_layers: so many of the first Transformer layers are not trained.
        lora_rank: above 0, the other layers' matrices learn only through LoRA.
        config: stands for `model` in a saved network.
    """

    def __init__(
        self,
        input_size: int,
        model: str = "",
        frozen_layers: int = 0,
        lora_rank: int = 0,
        config: dict[str, Any] | None = None,
    ) -> None:
        from espnet_ext.features import hub_models  # takes seconds

        super().__init__()
        require(bool(model) != bool(config), "give `model`, the folder of a pretrained encoder")
        self.model, self.config = hub_models.read_wav2vec2(Path(model), config, _NO_AUGMENTATION)
        self.is_exact_under_padding = self.config["model_type"] != "data2vec-audio"
        self.model.requires_grad_(False)
        layers = self.model.encoder.layers.requires_grad_()
        for name, module in list(layers.named_modules()):
            # WavLM's attention reads its matrices without calling them, so LoRA cannot join in.
            is_called = self.config["model_type"] != "wavlm" or ".attention." not in name
            if isinstance(module, nn.Linear) and is_called:
                layers.set_submodule(name, PretrainedLinear.holding(module))
        freeze_layers(layers, frozen_layers, lora_rank)

    def output_size(self) -> int:
        return self.config["hidden_size"]

    def forward(
        self, xs_pad: Tensor, ilens: Tensor, prev_states: Tensor | None = None
    ) -> tuple[Tensor, Tensor, None]:
        """(B, N) samples at 16 kHz, or (B, T, 320) frames of them -> (B, T, D), and the lengths."""
        with mixed_precision(xs_pad.device.type):
            # One by one, as some models normalise over time.
            own = [self._convolved(x[:n].flatten()) for x, n in zip(xs_pad, ilens, strict=True)]
            lengths = torch.tensor([len(each) for each in own], device=xs_pad.device)
            frames = pad_sequence(own, batch_first=True).float()
            hidden = self.model.encoder(frames, valid_mask(lengths, frames.shape[1]))[0]
        return hidden.float(), lengths, None

    @torch.no_grad()
    def _convolved(self, samples: Tensor) -> Tensor:
        if self.config["do_normalize"]:
            samples = functional.layer_norm(samples, samples.shape, eps=1e-7)
        frames = self.model.feature_extractor(functional.pad(samples, (0, _OVERHANG))[None])
        projected = self.model.feature_projection(frames.mT)
        return (projected[0] if isinstance(projected, tuple) else projected)[0]
