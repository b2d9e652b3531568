import itertools
import math

import pytest
import torch

from espnet_ext.files import write_lines
from espnet_ext.nets.lstm_decoder import AttentionLstmDecoder
from espnet_ext.search.beam import BeamOptions, beam_search
from espnet_ext.search.word_fusion import WordFusion
from espnet_ext.text.kneser_ney import kneser_ney_arpa
from espnet_ext.text.ngram import BackoffLm
from espnet_ext.text.tokens import Tokenizer

TOKENS = ["<blank>", "a", "b", "<space>", "<sos/eos>"]
ARPA = """\\data\\
\\1-grams:
-99\t<s>\t-0.2
-0.5\t</s>
-0.4\tab\t-0.3
-0.6\tb
\\2-grams:
-0.1\t<s> ab
\\end\\"""


def total(fusion, tokens):
    state, score = fusion.start, 0
    for token in tokens:
        state, gain = fusion.advance(state, token)
        score += gain
    return score


@pytest.fixture
def lm(tmp_path):
    (tmp_path / "lm.arpa").write_text(ARPA)
    return BackoffLm(tmp_path / "lm.arpa")


def test_the_gains_sum_to_the_sentences_probability_in_letters_and_pieces(lm):
    by_hand = (-0.1 - 0.3 - 0.6 - 0.5) * math.log(10)  # ab b; a new word could spell the same
    letters = total(WordFusion(lm, Tokenizer(TOKENS)), [1, 2, 3, 3, 2, 4])
    pieces = total(WordFusion(lm, Tokenizer(["▁a", "b", "▁b", "<sos/eos>"])), [0, 1, 2, 3])
    assert letters == pytest.approx(pieces) and 0 < letters - by_hand < 0.04
    assert -20 < total(WordFusion(lm, Tokenizer(TOKENS)), [2, 1, 3, 2, 4]) < by_hand - 3


def test_an_estimated_lm_sums_to_one_after_any_history(tmp_path):
    sentences = [each.split() for each in ("a b c", "a b", "c a b b", "b")]
    write_lines(tmp_path / "lm.arpa", kneser_ney_arpa(sentences, 3))
    lm, history = BackoffLm(tmp_path / "lm.arpa"), ("<s>",)
    for word in ["a", "b", "new", "c", "a"]:
        history = lm.after(history, word)
        probabilities = [math.exp(lm.log_probability(history, x)) for x in [*lm.words, "</s>"]]
        assert sum(probabilities) == pytest.approx(1, abs=1e-4)
    assert history == ("c", "a")


def test_a_full_beam_ranks_as_enumeration_does(lm):
    torch.manual_seed(0)
    decoder = AttentionLstmDecoder(5, 6, hidden_size=8, attention_size=4).eval()
    memory, lengths, fusion = (
        torch.randn(2, 4, 6),
        torch.tensor([4, 3]),
        WordFusion(lm, Tokenizer(TOKENS)),
    )
    found = beam_search(decoder, memory, lengths, 4, BeamOptions(400, 0, 3, 0.7), lm=fusion)
    for index, length in enumerate(lengths.tolist()):
        scores = {}
        for size in range(length + 1):
            for tokens in itertools.product(range(4), repeat=size):
                said, fed = [*tokens, 4][:length], torch.tensor([[4, *tokens]])
                own = memory[index, None, :length], lengths[index, None]
                rows = decoder(*own, fed, torch.tensor([size + 1]))[0][0].detach().log_softmax(1)
                own = float(rows[range(len(said)), said].sum())
                scores[tokens] = own + 0.7 * total(fusion, said)
        best = max(scores, key=scores.get)
        assert tuple(found[index][0].tokens) == best
        for each in found[index]:
            assert each.score == pytest.approx(scores[tuple(each.tokens)], abs=1e-4)
