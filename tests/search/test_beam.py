import itertools
import math

import pytest
import torch
from espnet2.asr.ctc import CTC
from espnet2.legacy.nets.batch_beam_search import BatchBeamSearch
from espnet2.legacy.nets.beam_search import BeamSearch
from espnet2.legacy.nets.scorers.ctc import CTCPrefixScorer
from torch.nn import functional

from espnet_ext.attention.parts import build_decoder
from espnet_ext.search.beam import BeamOptions, beam_search

SIZE, EOS, WIDTH = 12, 11, 8
RNN = {"hidden_size": 10, "attention_size": 6}
TRANSFORMER = {"attention_heads": 2, "linear_units": 12, "num_blocks": 2}
DECODERS = [
    ("attention_lstm", RNN),
    ("attention_lstm", RNN | {"attention": "location", "num_layers": 2}),
    ("rnn", {"rnn_type": "gru", "hidden_size": 10, "att_conf": {"atype": "dot", "adim": 6}}),
    ("transformer", TRANSFORMER),
    ("transformer", TRANSFORMER | {"normalize_before": False}),
]


def sharpened(module):
    """Random weights give nearly even scores, and so near ties."""
    for parameter in module.parameters():
        parameter.data *= 3 if parameter.ndim > 1 else 1
    return module.eval()


def stock_search(decoder, ctc, memory, options):
    is_batched = hasattr(decoder, "batch_score")
    cls = BatchBeamSearch if is_batched else BeamSearch
    scorers = {"decoder": decoder, "ctc": CTCPrefixScorer(ctc, EOS)}
    weights = {"decoder": 1 - options.ctc_weight, "ctc": options.ctc_weight}
    search = cls(scorers, weights, options.beam_size, SIZE, EOS, EOS, pre_beam_score_key="full")
    return search(memory, maxlenratio=1.0)[: options.nbest]  # without its guess at the end


@pytest.mark.parametrize(("name", "settings"), DECODERS)
@pytest.mark.parametrize(
    "options", [BeamOptions(1), BeamOptions(4, 0.0, 3), BeamOptions(4, 0.4, 2)]
)
@torch.no_grad()
def test_a_batch_finds_what_stock_espnet_finds_for_each_utterance(name, settings, options):
    decoder, ctc = (
        sharpened(build_decoder(name, settings, SIZE, WIDTH)),
        sharpened(CTC(SIZE, WIDTH)),
    )
    ctc.ctc_lo.bias[0] += 2
    output = decoder.output_layer if name == "transformer" else decoder.output
    output.bias[EOS] += 1 if options.ctc_weight else -4  # some must end, and not all at once
    memory, lengths = torch.randn(5, 16, WIDTH), torch.tensor([9, 16, 5, 12, 7])
    found = beam_search(decoder, memory, lengths, EOS, options, ctc.log_softmax(memory))
    assert any(len(each.tokens) > 2 for own in found for each in own)
    for own, frames, length in zip(found, memory, lengths):
        wanted = stock_search(decoder, ctc, frames[:length], options)
        tokens = [[t for t in each.yseq.tolist() if t != EOS] for each in wanted]
        assert [each.tokens for each in own] == tokens
        assert [each.score for each in own] == pytest.approx(
            [float(h.score) for h in wanted], abs=1e-3
        )


@torch.no_grad()
def test_a_wide_beam_gives_the_best_of_all_transcripts_with_their_confidences():
    decoder, memory = (
        sharpened(build_decoder("attention_lstm", RNN, 4, WIDTH)),
        torch.randn(1, 6, WIDTH),
    )
    log_probs, length = (
        (torch.randn(1, 6, 4) + torch.tensor([3, 0, 0, 0])).log_softmax(2),
        torch.tensor([6]),
    )

    def token_scores(tokens):
        logits = decoder(
            memory, length, torch.tensor([[3, *tokens]]), torch.tensor([len(tokens) + 1])
        )
        return logits[0][0].log_softmax(1)[range(len(tokens) + 1), [*tokens, 3]]

    def score(tokens):
        target = torch.tensor(tokens, dtype=torch.long)
        ctc = functional.ctc_loss(log_probs[0], target, [6], [len(tokens)], reduction="sum")
        return float(0.3 * token_scores(tokens).sum() - 0.7 * ctc)

    every = [list(each) for size in range(6) for each in itertools.product([1, 2], repeat=size)]
    best = sorted(every, key=score, reverse=True)[:4]
    (found,) = beam_search(decoder, memory, length, 3, BeamOptions(99, 0.7, 4), log_probs)
    assert [each.tokens for each in found] == best
    assert [each.score for each in found] == pytest.approx(list(map(score, best)), abs=1e-4)

    (found,) = beam_search(decoder, memory, length, 3, BeamOptions(9, 0.0, 4))
    assert any(each.tokens for each in found)
    for each in found:
        wanted = token_scores(each.tokens)[:-1].tolist()
        assert list(map(math.log, each.confidences)) == pytest.approx(wanted, abs=1e-4)
