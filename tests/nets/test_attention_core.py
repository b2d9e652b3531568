"""Our encoder, decoder and Tacotron 2 against stock ESPnet's, with the same weights."""

import pytest
import torch
from espnet2.asr.decoder.rnn_decoder import RNNDecoder
from espnet2.asr.encoder.rnn_encoder import RNNEncoder
from espnet2.tts.tacotron2.tacotron2 import Tacotron2

from espnet_ext.attention.parts import build_encoder
from espnet_ext.errors import InputError
from espnet_ext.nets.blstm import BlstmEncoder
from espnet_ext.nets.lstm_decoder import AttentionLstmDecoder
from espnet_ext.nets.tacotron import BatchedTacotron2

TTS = dict(  # noqa: C408
    idim=7,
    odim=5,
    embed_dim=6,
    eunits=8,
    econv_chans=6,
    adim=4,
    aconv_chans=3,
    aconv_filts=2,
    dunits=9,
    prenet_units=4,
    postnet_layers=3,
    postnet_chans=6,
    spk_embed_dim=3,
    dropout_rate=0.0,
)


def assert_same_values_and_gradients(ours, stock, run, *inputs):
    stock.load_state_dict(ours.state_dict())
    results = []
    for module in (ours, stock):
        own = [each.clone().requires_grad_() for each in inputs]
        output = run(module, *own)
        (output * torch.arange(output.numel()).sin().view_as(output)).sum().backward()
        gradients = {name: p.grad for name, p in module.named_parameters()}
        results.append((output, [each.grad for each in own], gradients))
    torch.testing.assert_close(*results, atol=2e-4, rtol=1e-3)


def test_the_blstm_is_espnets():
    ours = BlstmEncoder(6, 3, 5, 7, dropout=0.0, subsample=[2, 1, 2])
    lengths = torch.tensor([23, 18, 5, 1])
    stock = RNNEncoder(6, **ours.stock[1])
    assert_same_values_and_gradients(
        ours, stock, lambda m, x: m(x, lengths)[0], torch.randn(4, 23, 6)
    )
    assert ours(torch.randn(4, 23, 6), lengths)[1].tolist() == [6, 5, 2, 1]


def test_the_blstm_takes_any_order_and_never_reads_padding():
    encoder, speech = BlstmEncoder(6, 2, 5, 7).eval(), torch.randn(2, 20, 6)
    speech[0, 9:] = torch.nan
    together = encoder(speech, torch.tensor([9, 20]))[0]
    torch.testing.assert_close(together[:1, :3], encoder(speech[:1, :9], torch.tensor([9]))[0])


@pytest.mark.parametrize("name", ["blstm", "rnn"])
def test_dropout_is_for_training_only(name):
    encoder = build_encoder(name, {"num_layers": 2, "hidden_size": 4, "dropout": 0.5}, 6)
    inputs = torch.randn(1, 20, 6), torch.tensor([20])
    assert torch.equal(encoder.eval()(*inputs)[0], encoder(*inputs)[0])
    assert not torch.equal(encoder.train()(*inputs)[0], encoder(*inputs)[0])
    assert encoder.stock[1]["dropout"] == 0


def test_subsampling_that_espnet_would_ignore_is_refused():
    with pytest.raises(InputError, match="ignores subsample"):
        build_encoder("rnn", {"use_projection": False, "subsample": [2, 2]}, 6)


@pytest.mark.parametrize(
    ("attention", "layers", "residual"), [("add", 1, True), ("location", 2, False)]
)
def test_the_decoder_is_espnets(attention, layers, residual):
    ours = AttentionLstmDecoder(9, 6, layers, 8, 0.0, residual, attention, 5, 3, 2)
    tokens, lengths = torch.randint(9, (3, 7)), torch.tensor([11, 4, 8])

    def run(decoder, memory):
        return decoder(memory, lengths, tokens, torch.tensor([3, 7, 1]))[0]

    stock = RNNDecoder(9, 6, **ours.stock[1])
    assert_same_values_and_gradients(ours, stock, run, torch.randn(3, 11, 6))


@pytest.mark.parametrize(
    "settings", [{"reduction_factor": 3, "zoneout_rate": 0.0}, {"dlayers": 1, "use_residual": True}]
)
def test_tacotron_is_espnets_without_padding(settings):
    text, frames, xvectors = torch.randint(1, 6, (2, 4)), torch.randn(2, 12, 5), torch.randn(2, 3)
    inputs = text, torch.tensor([4, 4]), frames, torch.tensor([12, 12])

    def run(tts, xvectors):
        loss, _, output = tts.eval()(*inputs, xvectors, joint_training=True)
        return output + loss

    ours, stock = BatchedTacotron2(**TTS, **settings), Tacotron2(**TTS, **settings)
    assert_same_values_and_gradients(ours, stock, run, xvectors)


def test_a_padded_reconstruction_is_espnets_of_each_utterance_alone():
    ours, stock = (cls(**TTS, reduction_factor=2).eval() for cls in (BatchedTacotron2, Tacotron2))
    for buffer in ours.buffers():
        buffer += 1  # so that batch norm turns padding into something
    stock.load_state_dict(ours.state_dict())
    text, frames, xvectors = torch.randint(1, 6, (3, 6)), torch.randn(3, 15, 5), torch.randn(3, 3)
    text_lengths, lengths = torch.tensor([2, 6, 4]), torch.tensor([15, 8, 2])
    output, _ = ours.reconstruct(text, text_lengths, frames, lengths, xvectors)
    assert output.shape == frames.shape and output[0, 14].any()
    for index in (1, 2):
        own = text[index, : text_lengths[index]], frames[index, : lengths[index]], xvectors[index]
        alone = stock.inference(*own, use_teacher_forcing=True)["feat_gen"]
        torch.testing.assert_close(output[index, : lengths[index]], alone)
