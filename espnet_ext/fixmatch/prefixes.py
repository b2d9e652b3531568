"""Dynamic prefixes: the student decodes the unlabelled speech again as it learns."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

import torch
from torch import Tensor

from espnet_ext.attention.batches import padded, unpadded
from espnet_ext.attention.recognize import recognize
from espnet_ext.fixmatch.chain import SpeechChain
from espnet_ext.fixmatch.model import FixMatchModel
from espnet_ext.search.word_fusion import WordFusion
from espnet_ext.text.tokens import Tokenizer
from espnet_ext.training.streams import Batch

_CPU = torch.device("cpu")


class DynamicPrefixes:
    """Labels the next `refresh_interval` batches together, so that none has an older prefix.

    Nothing is remembered, so a resumed run sees the same prefixes as an unbroken one.
    """

    def __init__(
        self, tokenizer: Tokenizer, chain: SpeechChain | None, lm: WordFusion | None = None
    ) -> None:
        self.tokenizer, self.chain, self.lm = tokenizer, chain, lm

    def follow(self, model: FixMatchModel) -> None:
        """ESPnet builds the data streams without the model, so the trainer gives it later."""
        self.model = model

    def __call__(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        stream = iter(batches)
        while group := list(itertools.islice(stream, self.model.config.refresh_interval)):
            speech = [unpadded(each["unlabelled"], each["unlabelled_lengths"]) for _, each in group]
            weak, prefixes = self._label(list(itertools.chain(*speech)))
            ends = list(itertools.accumulate(map(len, speech), initial=0))
            for (keys, batch), (start, end) in zip(group, itertools.pairwise(ends), strict=True):
                batch["weak"] = padded(weak[start:end], _CPU)[0]
                tokens = [torch.tensor(each, dtype=torch.long) for each in prefixes[start:end]]
                batch["prefix"], batch["prefix_lengths"] = padded(tokens, _CPU)
                yield keys, batch

    def _label(self, speech: list[Tensor]) -> tuple[list[Tensor], list[list[int]]]:
        from_weak = self.model.config.prefix_from == "weak"
        transcripts = self._decode(speech) if self.chain or not from_weak else []
        if self.chain:
            weak = self.chain.views(speech, [self.tokenizer.decode(each) for each in transcripts])
        else:
            weak = [self.model.narrow_masks(*padded([each], _CPU))[0][0] for each in speech]
        return weak, self._decode(weak) if from_weak else transcripts

    def _decode(self, speech: Sequence[Tensor]) -> list[list[int]]:
        with self.model.labeller() as labeller:
            found = recognize(labeller, speech, self.model.config.beam_options(), self.lm)
        return [hypotheses[0].tokens for hypotheses in found]
