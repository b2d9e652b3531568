import pytest
import torch
from torch.nn.utils.rnn import pad_sequence

from espnet_ext.lfmmi import network as network_module
from espnet_ext.lfmmi.engines.batch import GraphTables
from espnet_ext.lfmmi.model import LfmmiModel
from espnet_ext.lfmmi.network import AcousticNetwork
from espnet_ext.lfmmi.objective import Objective
from espnet_ext.nets.packing import Packing
from tests.lfmmi import truth

DEN = truth.random_graph(1, states=8, arcs=60, pdfs=4)
ENCODER = {"input_size": 8, "cnn_channels": [4, 4], "cnn_height_strides": [1, 2], "width": 12}
ENCODER |= {"full_rate_layers": 1, "bottleneck": 4, "tdnnf_strides": [0, 1, 2]}


def tables(graphs):
    each = [torch.from_numpy(graph.table).float() for graph in graphs]
    return GraphTables(pad_sequence(each, batch_first=True), torch.tensor(list(map(len, each))))


def random_network(corpora):
    network = AcousticNetwork(ENCODER, {"width": 6, "tdnn_layers": 2}, dict.fromkeys(corpora, 4))
    for head in network.heads:
        torch.nn.init.normal_(head.output.weight)
    return network.eval()


def test_loss_and_gradients_follow_the_formula_and_skip_an_impossible_utterance():
    numerators = [truth.chain_graph(p) for p in ([0, 1, 2], [3, 2, 1, 0], [1, 3])]
    lengths = [6, 3, 5]
    outputs = torch.randn(2, 14, 4, requires_grad=True)
    objective = Objective("native", leaky_hmm=0.1, xent_weight=0.3, output_l2=0.01)
    terms = objective(*outputs, Packing(torch.tensor(lengths)), tables(numerators), DEN)

    wanted = 0
    for index in (0, 2):
        scores, logits = outputs.double().split(lengths, 1)[index]
        num = truth.by_recursion(numerators[index], scores)
        (occupancy,) = torch.autograd.grad(num, scores, retain_graph=True)
        wanted += truth.by_recursion(DEN, scores, leak=0.1) - num + 0.005 * scores.square().sum()
        wanted -= 0.3 * (occupancy * logits.log_softmax(1)).sum()
    assert (terms.impossible, terms.frames) == (1, 11)
    assert terms.loss.item() == pytest.approx(wanted.item(), abs=1e-4)
    gradients = (torch.autograd.grad(loss, outputs)[0] for loss in (terms.loss, wanted))
    torch.testing.assert_close(*gradients, atol=1e-5, rtol=0)


def test_a_mixed_batch_is_the_weighted_sum_of_its_corpora():
    dens = [DEN, truth.random_graph(2, states=8, arcs=60, pdfs=4)]
    network, corpus = random_network(["a", "train"]), torch.tensor([[1], [0], [1]])
    speech, lengths = torch.randn(3, 30, 8), torch.tensor([30, 14, 22])
    graphs = tables([truth.chain_graph([0, 1, 2])] * 3)

    def total(weights, rows):
        model = LfmmiModel(network, dens, weights, Objective(), None).eval()
        loss, _, frames = model(
            speech[rows], lengths[rows], *(g[rows] for g in graphs), corpus[rows]
        )
        return (loss * frames).item()

    apart = total([1, 1], [1]) + 0.5 * total([1, 1], [0, 2])
    assert total([1, 0.5], [0, 1, 2]) == pytest.approx(apart, rel=1e-5)


def test_long_audio_in_chunks_and_in_company_gives_the_same_scores(monkeypatch):
    network = random_network(["a"])
    utterances = [(torch.randn(frames, 8).numpy(), None) for frames in (200, 0, 1, 31, 17)]
    whole = [next(network.scores([each], "a")) for each in utterances]
    assert [len(scores) for scores in whole] == [67, 0, 1, 11, 6]
    for chunk in (7, 3000):
        monkeypatch.setattr(network_module, "_CHUNK_FRAMES", chunk)
        for actual, wanted in zip(network.scores(utterances, "a"), whole, strict=True):
            torch.testing.assert_close(actual, wanted, atol=1e-4, rtol=0)


def test_consistency_adds_the_divergence_between_two_views_of_each_utterance():
    network, corpus = random_network(["a", "b"]), torch.tensor([[1], [0], [1]])
    for head in network.heads:
        torch.nn.init.normal_(head.xent_output.weight)
    views, lengths = torch.randn(2, 3, 30, 8), torch.tensor([30, 14, 22])
    graphs = tables([truth.chain_graph([0, 1, 2])] * 3)

    def total(weight):
        def specaug(speech, lengths, count):
            return views.flatten(0, 1), lengths.repeat(count)

        model = LfmmiModel(
            network, [DEN] * 2, [1, 1], Objective(consistency_weight=weight), specaug
        )
        loss, _, frames = model(views[0], lengths, *graphs, corpus)  # the network is in eval mode
        return (loss * frames).item()

    def posteriors(view, index):
        encoded, packing = network.encoder.encode_packed(
            views[view, index, : lengths[index]], Packing(lengths[index, None])
        )
        head = network.heads[corpus[index]]
        return torch.distributions.Categorical(logits=head.xent_output(head(encoded, packing)))

    pairs = [(posteriors(view, i), posteriors(1 - view, i)) for view in (0, 1) for i in range(3)]
    wanted = sum(torch.distributions.kl_divergence(*pair).sum() for pair in pairs).item()
    assert total(3.0) - total(1.0) == pytest.approx(2 * wanted, rel=1e-3)
