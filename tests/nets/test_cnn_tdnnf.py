import pytest
import torch
from torch.nn import functional

from espnet_ext.nets.cnn_tdnnf import CnnTdnnfEncoder
from espnet_ext.nets.packing import Packing
from espnet_ext.nets.tdnnf import SemiOrthogonalLinear, TdnnfLayer, constrain_after_updates


@pytest.fixture
def encoder():
    return CnnTdnnfEncoder(23, 10, 3, 2, [4, 4, 6], [1, 2, 2], 1, 16, 4, [0, 1, 2])


def test_an_utterance_is_the_same_alone_and_in_a_padded_batch(encoder):
    speech, lengths = torch.randn(3, 40, 23), torch.tensor([17, 40, 1])
    output, output_lengths, _ = encoder.eval()(speech, lengths)
    assert output_lengths.tolist() == [6, 14, 1]
    for index, length in enumerate(lengths):
        alone = encoder(speech[index : index + 1, :length], length[None])[0][0]
        torch.testing.assert_close(output[index, : len(alone)], alone)


def test_batch_norm_never_sees_padding(encoder):
    speech = torch.randn(2, 30, 23)
    speech[0, 12:] = torch.nan
    assert encoder.train()(speech, torch.tensor([12, 30]))[0].isfinite().all()
    assert all(buffer.isfinite().all() for buffer in encoder.buffers())


def test_a_tdnnf_layer_is_two_dilated_convolutions():
    layer, frames = TdnnfLayer(6, 3, stride=2, dropout=0.0).eval(), torch.randn(9, 6)

    def convolve(linear, inputs, padding):
        kernel = linear.weight.unflatten(1, (2, -1)).transpose(1, 2)
        padded = functional.pad(inputs.T[None], padding, "replicate")
        return functional.conv1d(padded, kernel, linear.bias, dilation=2)[0].T

    wide = convolve(layer.expand, convolve(layer.reduce, frames, (2, 0)), (0, 2))
    wanted = layer.norm(wide.relu()) + 0.66 * frames
    torch.testing.assert_close(layer(frames, Packing(torch.tensor([9]))), wanted)


def test_every_fourth_update_pulls_towards_semi_orthogonal():
    layer = SemiOrthogonalLinear(40, 8)
    start = 5 * torch.randn(8, 40)
    layer.weight.data.copy_(start)
    optimizer = torch.optim.SGD(layer.parameters(), lr=0)
    constrain_after_updates(optimizer, layer)
    for update in range(1, 61):
        optimizer.step()
        assert torch.equal(layer.weight, start) == (update < 4)
    values = torch.linalg.svdvals(layer.weight.detach())
    assert values.max() / values.min() < 1.001
    assert values.mean() == pytest.approx(torch.linalg.svdvals(start).mean().item(), rel=0.15)


@pytest.mark.parametrize("length", [1, 4, 64])
def test_strips_show_each_frame_its_neighbours(length):
    packing = Packing(torch.tensor([0, 1, 70, 0, 2, 9]))
    rows, kept = packing.strips(length)
    assert torch.equal(rows.unfold(1, 3, 1).flatten(0, 1)[kept], packing.neighbours(-1, 0, 1))
