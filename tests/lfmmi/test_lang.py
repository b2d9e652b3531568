import itertools
import math
from collections import Counter

import numpy as np
import pytest
import torch

from espnet_ext.files import write_lines
from espnet_ext.lfmmi import Graph, log_likelihood
from espnet_ext.lfmmi.decoding_graph import write_decoding_graph
from espnet_ext.lfmmi.lang import GraphCompiler, LangConfig
from espnet_ext.lfmmi.phone_lm import BOUNDARY, expected_counts
from espnet_ext.lfmmi.search import SearchOptions, WordDecoder
from espnet_ext.lfmmi.transcripts import Phone, phone_lattice, with_positions
from espnet_ext.text.kneser_ney import kneser_ney_arpa
from espnet_ext.text.lexicon import Lexicon

# With variants, a prefix, homophones, and two ways to cut "x y z" into words.
LEXICON = Lexicon(
    {
        "a": [("x",), ("x", "y")],
        "b": [("y", "z"), ("z",)],
        "to": [("w", "x")],
        "too": [("w", "x")],
    }
)
TEXT = [["a", "b"], ["b", "a", "to"], ["to", "b"], ["too"], ["too", "a"], ["a", "b"], []]
CONFIGS = [
    LangConfig(False, 1, 4, 5),
    LangConfig(True, 2, 3, 1000),
    LangConfig(False, 1000, 2, 1000),
]


def readings(words, positions=False):
    """Every (phones, probability) of a transcript."""
    choices = []
    for index in range(len(words) + 1):
        silence = 1.0 if not words else 0.8 if index in (0, len(words)) else 0.2
        choices.append([([Phone("SIL")], silence)] + [([], 1 - silence)] * bool(words))
        if index < len(words):
            known = LEXICON.pronounce(words[index])
            choices.append([(with_positions(each, positions), 1 / len(known)) for each in known])
    for path in itertools.product(*choices):
        yield tuple(p for phones, _ in path for p in phones), math.prod(p for _, p in path)


def pdfs_of(units, phones, frames_each=2):
    lefts = ["SIL", *(phone.name for phone in phones)]
    ids = [units.unit(left, phone) for left, phone in zip(lefts, phones)]
    return [2 * unit + (frame > 0) for unit in ids for frame in range(frames_each)]


def only(pdfs, size):
    scores = torch.full((1, len(pdfs), size), -math.inf, dtype=torch.float64)
    scores[0, range(len(pdfs)), pdfs] = 0
    return scores


def test_expected_counts_equal_a_sum_over_all_readings():
    wanted = Counter()
    for phones, probability in (each for words in TEXT for each in readings(words)):
        padded = (BOUNDARY, BOUNDARY, *phones, BOUNDARY)
        for trigram in zip(padded, padded[1:], padded[2:]):
            wanted[trigram] += probability
    counts = expected_counts((phone_lattice(words, LEXICON, False) for words in TEXT), 3)
    flat = {(*history, p): n for history, after in counts.items() for p, n in after.items()}
    assert flat == pytest.approx(dict(wanted))


@pytest.mark.parametrize("config", CONFIGS)
def test_the_denominator_is_a_distribution(config):
    den = Graph.from_text(GraphCompiler(TEXT, LEXICON, config).denominator())
    scores = torch.zeros(200, 200, den.num_pdfs, dtype=torch.float64)
    total = log_likelihood(den, scores, range(1, 201)).exp().sum()
    assert total == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("config", CONFIGS)
def test_a_numerator_is_the_denominators_paths_for_its_transcript(config):
    compiler = GraphCompiler(TEXT, LEXICON, config)
    den, size = Graph.from_text(compiler.denominator()), compiler.units.num_pdfs
    for words in TEXT:
        numerator = compiler.numerator(tuple(words))
        allowed = {
            tuple(pdfs_of(compiler.units, p)) for p, _ in readings(words, config.word_positions)
        }
        others = {
            tuple(pdfs_of(compiler.units, phones))
            for phones, _ in readings(["to", "to"], config.word_positions)
        }
        for pdfs in allowed | others:
            num_score, den_score = (
                log_likelihood(graph, only(pdfs, size), [len(pdfs)]).item()
                for graph in (numerator, den)
            )
            assert (num_score > -math.inf) == (pdfs in allowed)
            assert num_score <= den_score + 1e-4
            if pdfs in allowed and not config.word_positions:  # tied positions may share a string
                assert num_score == pytest.approx(den_score, abs=1e-4)


def test_rare_biphones_share_their_phones_unit():
    units = GraphCompiler([["ab"]] * 50 + [["cb"], ["db"]], Lexicon(), LangConfig(False, 10)).units
    after = {left: units.unit(left, Phone("b")) for left in "acd"}
    assert after["c"] == after["d"] != after["a"]


@pytest.mark.parametrize("config", CONFIGS)
@pytest.mark.parametrize("penalty", [0.0, 1.0])
def test_the_decoding_graph_reads_back_sentences(tmp_path, config, penalty):
    units = GraphCompiler(TEXT, LEXICON, config).units
    write_lines(tmp_path / "lm.arpa", kneser_ney_arpa(TEXT, 3))
    write_decoding_graph(units, LEXICON, tmp_path / "lm.arpa", tmp_path)
    decoder, options = WordDecoder(tmp_path), SearchOptions(word_penalty=penalty, beam=30)
    # The LM picks between the homophones; the last sentence needs its back-off arcs.
    for words in (["b", "a", "to"], ["too", "a"], [], ["b", "b", "b", "a"]):
        pdfs = pdfs_of(units, next(readings(words, config.word_positions))[0])
        scores = np.maximum(only(pdfs, units.num_pdfs)[0].float().numpy(), -50)
        assert decoder(scores, options) == words
