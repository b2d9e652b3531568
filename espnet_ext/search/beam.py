"""Beam search over a batch of utterances, with the scores and pruning of ESPnet's."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from espnet2.asr.decoder.abs_decoder import AbsDecoder
from torch import Tensor
from torch.nn import functional

from espnet_ext.config import require
from espnet_ext.search.ctc_prefix import CtcPrefixes
from espnet_ext.search.steppers import stepper_for
from espnet_ext.search.word_fusion import FusedBeams, WordFusion
from espnet_ext.text.letters import LetterSpeller

_PRE_BEAM_RATIO = 1.5
_SPELT_CANDIDATES = 30  # many of Whisper's tokens differ only in case or in length
_GPU_CHECK_STEPS = 8  # asking what has finished makes the host wait for the GPU


@dataclass(frozen=True)
class BeamOptions:
    """A hypothesis scores (1 - ctc_weight) log p_attention + ctc_weight log p_ctc
    + lm_weight log p_lm.
    """

    beam_size: int = 5
    ctc_weight: float = 0.0
    nbest: int = 1
    lm_weight: float = 0.0

    def __post_init__(self) -> None:
        require(1 <= self.nbest <= self.beam_size, "nbest must be from 1 to beam_size")
        require(0 <= self.ctc_weight < 1, "ctc_weight must be at least 0 and below 1")
        require(self.lm_weight >= 0, "lm_weight cannot be negative")


class Hypothesis(NamedTuple):
    tokens: list[int]
    score: float
    confidences: list[float]  # each token's probability after those before it


class _Beams(NamedTuple):
    scores: Tensor  # (B, K); -inf marks an empty place
    tokens: Tensor  # (B, K, L), from the start token on
    gains: Tensor  # (B, K, L): what each token added to the score

    def take(self, *index: Tensor) -> _Beams:
        return _Beams(*(each[index] for each in self))


@torch.no_grad()
def beam_search(
    decoder: AbsDecoder,
    memory: Tensor,
    lengths: Tensor,
    eos: int,
    options: BeamOptions,
    ctc_log_probs: Tensor | None = None,
    longest: Tensor | None = None,
    lm: WordFusion | None = None,
    speller: LetterSpeller | None = None,
) -> list[list[Hypothesis]]:
    """The best hypotheses for each utterance of the (B, T, D) `memory`.

    They have at most `longest` tokens, and by default one for each frame. With a `speller`,
    the CTC branch's units are its letters.
    """
    search = _Search(decoder, memory, lengths, eos, options, ctc_log_probs, speller)
    if options.lm_weight:
        assert lm, "lm_weight needs a word LM"
        search.lm = FusedBeams(lm, len(lengths))
    search.longest = lengths if longest is None else longest
    results: list[list[Hypothesis]] = [[] for _ in lengths]
    places = torch.arange(len(lengths))
    while len(places):
        for _ in range(_GPU_CHECK_STEPS if memory.is_cuda else 1):
            search.step()
        # Scores only fall, so nothing that runs can overtake these; an LM's look-ahead aside.
        is_done = (search.running.scores.amax(1) <= search.ended.scores[:, -1]).cpu()
        if is_done.any():
            finished = (each.tolist() for each in search.ended.take(is_done))
            for place, *beams in zip(places[is_done], *finished, strict=True):
                results[place] = _hypotheses(*beams, eos=eos)  # type: ignore[call-arg, misc]
            places = places[~is_done]
            search.keep((~is_done).nonzero()[:, 0].to(memory.device))
    return results


def _hypotheses(
    scores: list[float], tokens: list[list[int]], gains: list[list[float]], eos: int
) -> list[Hypothesis]:
    hypotheses = []
    for score, own_tokens, own_gains in zip(scores, tokens, gains, strict=True):
        if score > -torch.inf:
            end = [*own_tokens, eos].index(eos, 1)
            confidences = torch.tensor(own_gains[1:end]).exp().clamp(max=1).tolist()
            hypotheses.append(Hypothesis(own_tokens[1:end], score, confidences))
    return hypotheses or [Hypothesis([], -torch.inf, [])]


class _Search:
    def __init__(
        self,
        decoder: AbsDecoder,
        memory: Tensor,
        lengths: Tensor,
        eos: int,
        options: BeamOptions,
        ctc_log_probs: Tensor | None,
        speller: LetterSpeller | None,
    ) -> None:
        self._stepper = stepper_for(decoder, memory, lengths)
        self._ctc: CtcPrefixes | LetterPrefixes | None = None
        self._forbidden = lengths.new_tensor(speller.forbidden_tokens if speller else [])
        self._candidates_for_ctc = int(_PRE_BEAM_RATIO * options.beam_size)
        self.longest, self._eos, self._options = lengths, eos, options
        self.lm: FusedBeams | None = None
        if options.ctc_weight:
            assert ctc_log_probs is not None, "ctc_weight needs the CTC branch's output"
            if speller:
                from espnet_ext.search.letter_prefixes import LetterPrefixes  # numba takes a second

                self._ctc = LetterPrefixes(ctc_log_probs, lengths, eos, speller)
                self._candidates_for_ctc = _SPELT_CANDIDATES
            else:
                self._ctc = CtcPrefixes(ctc_log_probs.float(), lengths, eos)
        # ESPnet has two searches, and only that for decoders with `batch_score` does this.
        self._always_tries_eos = hasattr(decoder, "batch_score")
        self.running, self.ended = self._start(1, 0.0), self._start(options.nbest, -torch.inf)

    def step(self) -> None:
        tokens, gains, ctc_gains = self._candidates()
        if self.lm:
            gains = gains + self._options.lm_weight * self.lm.gains(tokens)
        totals = (self.running.scores[..., None] + gains).flatten(1)
        scores, best = totals.topk(min(self._options.beam_size, totals.shape[1]))
        parents, batch = best // tokens.shape[2], self._batch()
        tokens, gains, ctc_gains = (
            x.flatten(1).gather(1, best) for x in (tokens, gains, ctc_gains)
        )
        self._stepper.continue_from((batch * self.running.scores.shape[1] + parents).flatten())
        if self._ctc:
            self._ctc.extend(parents, tokens, ctc_gains)
        if self.lm:
            self.lm.extend(parents, tokens)
        before = self.running.take(batch, parents)
        beams = _Beams(
            scores,
            torch.cat([before.tokens, tokens[..., None]], 2),
            torch.cat([before.gains, gains[..., None]], 2),
        )
        has_ended = (tokens == self._eos) | (beams.tokens.shape[2] > self.longest[:, None])
        self._collect(beams._replace(scores=scores.where(has_ended, -torch.inf)))
        self.running = beams._replace(scores=scores.masked_fill(has_ended, -torch.inf))

    def keep(self, utterances: Tensor) -> None:
        rows = torch.arange(self.running.scores.numel(), device=utterances.device)
        self._stepper.continue_from(rows.view_as(self.running.scores)[utterances].flatten())
        self._stepper.keep(utterances)
        for scorer in (self._ctc, self.lm):
            if scorer:
                scorer.keep(utterances)
        self.running, self.ended = self.running.take(utterances), self.ended.take(utterances)
        self.longest = self.longest[utterances]

    def _start(self, size: int, score: float) -> _Beams:
        tokens = self.longest.new_full((len(self.longest), size, 1), self._eos)
        gains = torch.zeros_like(tokens, dtype=torch.float32)
        return _Beams(gains[..., 0] + score, tokens, gains)

    def _batch(self) -> Tensor:
        return torch.arange(len(self.longest), device=self.longest.device)[:, None]

    def _candidates(self) -> tuple[Tensor, Tensor, Tensor]:
        """(B, K, C) tokens that could extend each hypothesis, their gains, and the CTC's part."""
        beam_size, weight = self._options.beam_size, self._options.ctc_weight
        logits = self._stepper.logits(self.running.tokens.flatten(0, 1))
        if len(self._forbidden):
            logits = logits.index_fill(1, self._forbidden, -torch.inf)
        log_probs = logits.float().log_softmax(1).unflatten(0, self.running.scores.shape)
        count = self._candidates_for_ctc if self._ctc else beam_size
        gains, tokens = log_probs.topk(min(count, log_probs.shape[2]))
        if not self._ctc:
            return tokens, gains, gains
        is_needless = (tokens == self._eos).any(2)
        tokens = functional.pad(tokens, (0, 1), value=self._eos)
        gains, ctc_gains = (
            torch.cat([gains, log_probs[..., self._eos, None]], 2),
            self._ctc.gains(tokens),
        )
        if not self._always_tries_eos:  # but a hypothesis that has used up its frames must end
            is_needless |= ctc_gains[..., :-1].isfinite().any(2)
        gains[..., -1].masked_fill_(is_needless, -torch.inf)
        return tokens, (1 - weight) * gains + weight * ctc_gains, ctc_gains

    def _collect(self, new: _Beams) -> None:
        old = _Beams(
            self.ended.scores,
            functional.pad(self.ended.tokens, (0, 1), value=self._eos),
            functional.pad(self.ended.gains, (0, 1)),
        )
        both = _Beams(*(torch.cat(pair, 1) for pair in zip(old, new, strict=True)))
        self.ended = both.take(self._batch(), both.scores.topk(self._options.nbest).indices)
