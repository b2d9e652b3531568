"""Against the equations, written with torch's own layers for one utterance at a time."""

import pytest
import torch
from espnet2.legacy.nets.beam_search import BeamSearch

from espnet_ext.nets.berard import BerardDecoder, BerardEncoder
from espnet_ext.search.beam import BeamOptions, beam_search

LENGTHS = torch.tensor([21, 8, 14])


def plain_encoder(encoder, frames):
    for dense in encoder.dense:
        frames = dense(frames).tanh()
    maps = frames[None]
    for conv in encoder.convs:
        maps = conv(maps)
    frames = maps.transpose(0, 1).flatten(1)
    for lstm in encoder.lstms:
        frames = lstm(frames)[0]
    return frames


def plain_decoder(decoder, memory, tokens):
    attention, hidden = decoder.attention, decoder.bridge(memory.mean(0))
    state, logits = (hidden, torch.zeros_like(hidden)), []
    for embedded in decoder.embed(tokens):
        state = decoder.cells[0](embedded, state)
        energies = attention.gvec((attention.mlp_enc(memory) + attention.mlp_dec(state[0])).tanh())
        context = (2 * energies[:, 0]).softmax(0) @ memory
        for cell in decoder.cells[1:]:
            state = cell(context, state)
        logits.append(
            decoder.output(decoder.deep_output(torch.cat([state[0], context, embedded])).tanh())
        )
    return torch.stack(logits)


@pytest.mark.parametrize("decoder_size", [8, 5])
def test_outputs_and_gradients_in_a_padded_batch(decoder_size):
    encoder = BerardEncoder(7, (9, 6), (2, 3), 2, 4, 0.0).double()
    decoder = BerardDecoder(
        6, 8, 3, 2, decoder_size, attention_size=4, output_size=5, dropout=0.0
    ).double()
    speech, tokens = torch.randn(3, 21, 7).double(), torch.randint(6, (3, 5))
    text_lengths = torch.tensor([2, 5, 4])
    ours = decoder(*encoder(speech, LENGTHS)[:2], tokens, text_lengths)[0]
    plain = torch.zeros_like(ours)
    for row, (frames, count) in enumerate(zip(LENGTHS, text_lengths)):
        memory = plain_encoder(encoder, speech[row, :frames])
        plain[row, :count] = plain_decoder(decoder, memory, tokens[row, :count])
    torch.testing.assert_close(ours, plain)
    weights = [*encoder.parameters(), *decoder.parameters()]
    torch.testing.assert_close(
        *(torch.autograd.grad(x.square().sum(), weights) for x in (ours, plain))
    )


@pytest.mark.parametrize("attention", ["add", "location"])
def test_the_batched_search_finds_what_stock_espnets_does(attention):
    decoder = BerardDecoder(7, 8, 4, 2, 8, attention, 4, 2, 8).eval()
    decoder.output.weight.data *= 12
    memory = 3 * torch.randn(3, 21, 8)
    found = beam_search(decoder, memory, LENGTHS, 6, BeamOptions(3))
    stock = BeamSearch({"decoder": decoder}, {"decoder": 1.0}, 3, 7, 6, 6)
    with torch.no_grad():
        best = [stock(own[:length], maxlenratio=1.0)[0] for own, length in zip(memory, LENGTHS)]
    assert [own[0].tokens for own in found] == [
        [t for t in x.yseq.tolist() if t != 6] for x in best
    ]
    assert [own[0].score for own in found] == pytest.approx(
        [float(x.score) for x in best], abs=1e-4
    )
