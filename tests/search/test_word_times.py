import itertools

import numpy as np
import pytest
import torch
from espnet2.asr.frontend.default import DefaultFrontend

from espnet_ext.features import mel_spectrum
from espnet_ext.features.kinds import log_mel
from espnet_ext.search.ctc_alignment import align_ctc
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
