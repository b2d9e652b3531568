"""Against torch's CTC loss, and against the prefix scores for tokens of one letter."""

import itertools
from unittest.mock import Mock

import pytest
import torch
from torch.nn import functional

from espnet_ext.search.beam import BeamOptions, beam_search
from espnet_ext.search.ctc_prefix import CtcPrefixes
from espnet_ext.search.letter_prefixes import LetterPrefixes
from espnet_ext.text.cleaner import Cleaner
from espnet_ext.text.whisper_tokens import WhisperTokenizer
from tests.hub import write_whisper_of_bytes

LENGTHS = torch.tensor([30, 19])


@pytest.fixture(scope="module")
def tokenizer(tmp_path_factory):
    hub = write_whisper_of_bytes(tmp_path_factory.mktemp("hub"))
    return WhisperTokenizer.learn(hub, Cleaner(), ["kií, do ab"])


def followed(scorer, tokens):
    """The (B,) gain of each token, after those before it."""
    for token in tokens:
        own = torch.full((len(LENGTHS), 1), token)
        gains = scorer.gains(own[..., None])[..., 0]
        scorer.extend(torch.zeros_like(own), own, gains)
        yield gains[:, 0]


@pytest.mark.parametrize("text", ["Ki, do", "kiií abab", "", 2 * "ki do ab "])
def test_the_gains_sum_to_the_probability_of_the_letters(tokenizer, text):
    log_probs = (3 * torch.randn(2, 30, len(tokenizer.speller.letters))).log_softmax(2)
    ids, eos = tokenizer.encode(text), len(tokenizer.tokens) - 1
    letters = list(itertools.chain(*tokenizer.ctc_units(ids)))
    gains = list(followed(LetterPrefixes(log_probs, LENGTHS, eos, tokenizer.speller), [*ids, eos]))
    targets = (
        torch.tensor([letters] * 2, dtype=torch.long),
        LENGTHS,
        torch.tensor([len(letters)] * 2),
    )
    loss = functional.ctc_loss(log_probs.transpose(0, 1), *targets, reduction="none")
    torch.testing.assert_close(sum(gains), -loss)
    if letters:
        one_by_one = sum(followed(CtcPrefixes(log_probs, LENGTHS, -1), letters))
        torch.testing.assert_close(sum(gains[:-1]), one_by_one)


def test_a_prefix_that_cannot_fit_is_impossible(tokenizer):
    log_probs = torch.randn(2, 30, len(tokenizer.speller.letters)).log_softmax(2)
    scorer = LetterPrefixes(log_probs, LENGTHS, -1, tokenizer.speller)
    total = sum(followed(scorer, tokenizer.encode(8 * "ki ")))
    assert total[0].isfinite() and total[1] == -torch.inf


@pytest.mark.parametrize(("transcript", "has_digits"), [("ki do", False), ("ki 7", True)])
def test_digits_are_written_only_if_the_transcripts_have_some(tmp_path, transcript, has_digits):
    own = WhisperTokenizer.learn(write_whisper_of_bytes(tmp_path), Cleaner(), [transcript])
    logits = torch.zeros(len(own.tokens))
    logits[own.tokens.index("2")] = 20
    stepper = Mock(logits=lambda prefixes: logits.expand(len(prefixes), -1))
    decoder, eos = Mock(stepper=lambda *_: stepper), len(own.tokens) - 1
    inputs = torch.zeros(1, 3, 4), torch.tensor([3])
    ((best,),) = beam_search(decoder, *inputs, eos, BeamOptions(1), speller=own.speller)
    assert ("2" in own.decode(best.tokens)) == has_digits
