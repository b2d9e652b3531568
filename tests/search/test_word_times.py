import itertools

import numpy as np
import pytest
import torch
from espnet2.asr.frontend.default import DefaultFrontend

from espnet_ext.attention.word_times import align_ctc
from espnet_ext.data.time_marks import Span, srt_lines
from espnet_ext.features import mel_spectrum
from espnet_ext.features.kinds import log_mel
from espnet_ext.text.tokens import TokenConfig
from tests.speech import RATE, WORDS, say


@pytest.mark.parametrize("tokens", [[1], [1, 1], [2, 1, 2], [1, 1, 2, 2], [1, 1, 1, 1]])
def test_ctc_alignment_is_the_best_of_all_paths(tokens):
    log_probs = np.random.default_rng(len(tokens)).standard_normal((6, 3))
    paths = [
        p
        for p in itertools.product(range(3), repeat=6)
        if [t for t, _ in itertools.groupby(p) if t] == tokens
    ]
    found = align_ctc(log_probs, tokens)
    if not paths:
        assert found is None
        return
    path = np.zeros(6, int)
    for token, (start, end) in zip(tokens, found):
        path[start:end] = token
    assert tuple(path) == max(paths, key=lambda p: log_probs[range(6), p].sum())


@pytest.mark.parametrize("kind", ["char", "bpe"])
def test_words_know_their_tokens(kind):
    tokenizer = TokenConfig(kind, 12).learn([" ".join(WORDS)])
    ids = tokenizer.encode("bak do ibo")
    words = list(tokenizer.words(ids))
    assert (
        [word for word, *_ in words]
        == [tokenizer.decode(ids[a:b]) for _, a, b in words]
        == ["bak", "do", "ibo"]
    )


@pytest.mark.parametrize("settings", [(RATE, 20, 32, 10), (16000, 80, 50, 12.5)])
def test_features_in_blocks_are_espnets(monkeypatch, settings):
    monkeypatch.setattr(mel_spectrum, "_BLOCK_FRAMES", 7)
    features, samples = log_mel.LogMelFeatures(*settings), say(WORDS, np.random.default_rng(0))[0]
    frontend = DefaultFrontend(**features.frontend_conf(), frontend_conf=None)
    stock = frontend(torch.tensor(samples)[None], torch.tensor([len(samples)]))[0][0]
    np.testing.assert_allclose(features(samples), stock - stock.mean(0), atol=1e-3)


def test_subtitles_break_at_pauses_and_long_lines():
    words = [
        Span("a", 0, 0.5, 1),
        Span("b", 0.6, 1, 1),
        Span("x" * 30, 3600, 3601, 1),
        Span("y" * 30, 3601, 3602.25, 1),
    ]
    assert "\n".join(srt_lines(words)).split("\n\n") == [
        "1\n00:00:00,000 --> 00:00:01,000\na b",
        "2\n01:00:00,000 --> 01:00:01,000\n" + "x" * 30,
        "3\n01:00:01,000 --> 01:00:02,250\n" + "y" * 30 + "\n",
    ]
