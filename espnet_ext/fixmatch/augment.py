"""The speech chain as an augmentation, for any ESPnet ASR config."""

from pathlib import Path
from typing import Any

import torch
from espnet2.asr.specaug.abs_specaug import AbsSpecAug
from torch import Tensor

from espnet_ext.attention.batches import unpadded
from espnet_ext.attention.network import AsrNetwork
from espnet_ext.attention.recognize import recognize
from espnet_ext.config import require
from espnet_ext.fixmatch.chain import SpeechChain
from espnet_ext.search.beam import BeamOptions

_SEARCH = BeamOptions(beam_size=5, ctc_weight=0.5)


class SpeechChainAugment(AbsSpecAug):
    """Replaces utterances by their reconstructions.

    ESPnet gives an augmentation no text, so a frozen recogniser supplies it.

    Args:
        asr, tts: a model folder, and the folder that stage 7 wrote.
        frontend_conf: that of the config, which must be what both were trained on.
        probability: of replacing an utterance.
    """

    def __init__(
        self, asr: str, tts: str, frontend_conf: dict[str, Any], probability: float = 0.5
    ) -> None:
        super().__init__()
        require(0 <= probability <= 1, "probability must be from 0 to 1")
        self.probability = probability
        self._asr, self._chain = AsrNetwork.load(Path(asr)), SpeechChain.load(Path(tts))
        self._chain.require_features(self._asr.features, asr)
        wanted = self._chain.features.frontend_conf()
        require(frontend_conf == wanted, f"{tts} needs the frontend_conf {wanted}")

    def forward(self, speech: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """(B, T, D) log-mels -> (B, T, D)."""
        require(
            speech.shape[2] == self._chain.features.num_bins, "frontend_conf is not the config's"
        )
        for frozen in (self._asr.model, self._chain.tts, self._chain.xvectors):
            frozen.to(speech.device)
        chosen = (torch.rand(len(speech)) < self.probability).nonzero()[:, 0].tolist()
        utterances = unpadded(speech[chosen].detach(), lengths[chosen])
        centred = [each - each.mean(0) for each in utterances]
        found = recognize(self._asr.model, centred, _SEARCH)
        texts = [self._asr.tokenizer.decode(each[0].tokens) for each in found]
        speech = speech.clone()
        for index, old, new in zip(
            chosen, utterances, self._chain.views(centred, texts), strict=True
        ):
            speech[index, : len(old)] = new + old.mean(0)
        return speech, lengths
