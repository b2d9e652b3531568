"""On a GPU: the objective against plain PyTorch, and its share of a training step."""

from collections.abc import Callable, Iterator
from functools import partial

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from benchmarks import attention
from benchmarks.comparison import Comparison, Row, attempt
from benchmarks.language import GRAPH_SIZES, make_language
from benchmarks.measure import measure_on_gpu
from benchmarks.peers import PAPER_CONFIG
from espnet_ext.config import read_yaml
from espnet_ext.gpu_check import require_usable_gpu
from espnet_ext.lfmmi import Graph, log_likelihood
from espnet_ext.lfmmi.engines import native
from espnet_ext.lfmmi.engines.batch import GraphTables, Scores
from espnet_ext.lfmmi.model import LfmmiModel
from espnet_ext.lfmmi.network import AcousticNetwork
from espnet_ext.lfmmi.objective import Objective
from espnet_ext.training.muon import Muon

_BATCH, _FRAMES = 64, 150


def compare() -> Iterator[Row]:
    require_usable_gpu()
    for size in GRAPH_SIZES:
        yield attempt(f"gpu/{size}", _against_pytorch, size)
    yield from attention.compare("cuda")


def _against_pytorch(name: str, size: str) -> Comparison:
    torch.manual_seed(0)
    compiler, sentences = make_language(size)
    graph, remark = Graph.from_text(compiler.denominator()), ""
    if size == "large":
        numerators = [compiler.numerator(tuple(words)) for words in sentences[:_BATCH]]
        remark = _share_of_step(graph, numerators)
    scores, lengths = torch.randn(_BATCH, _FRAMES, graph.num_pdfs), [_FRAMES] * _BATCH
    on_gpu, plain = scores.cuda(), _plain_pytorch(graph)

    def gradient(function: Callable[[Tensor], Tensor], inputs: Tensor) -> Tensor:
        inputs = inputs.detach().requires_grad_()
        return torch.autograd.grad(function(inputs).sum(), inputs)[0]

    def ours(inputs: Tensor) -> Tensor:
        return log_likelihood(graph, inputs, lengths)

    for other in (gradient(ours, scores), gradient(plain, on_gpu).cpu()):
        torch.testing.assert_close(gradient(ours, on_gpu).cpu(), other, atol=1e-4, rtol=0)
    mine, theirs = (measure_on_gpu(partial(gradient, each, on_gpu)) for each in (ours, plain))
    remark = f"{len(graph.pdf)} arcs. {remark}"
    return Comparison(name, "plain PyTorch", mine, theirs, remark)


def _plain_pytorch(graph: Graph) -> Callable[[Tensor], Tensor]:
    """The rescaled forward algorithm, batched, with autograd for the backward pass."""
    source, target, pdf = (
        torch.from_numpy(a).cuda() for a in (graph.source, graph.target, graph.pdf)
    )
    weight, final = (torch.from_numpy(a).exp().float().cuda() for a in (graph.weight, graph.final))

    def forward(scores: Tensor) -> Tensor:
        alpha = scores.new_zeros(graph.num_states, len(scores))
        alpha[0], total = 1, scores.new_zeros(len(scores))
        for emission in scores.exp().permute(1, 2, 0).contiguous():
            flow = alpha.index_select(0, source) * emission.index_select(0, pdf) * weight[:, None]
            alpha = torch.zeros_like(alpha).index_add(0, target, flow)
            scale = alpha.sum(0)
            alpha, total = alpha / scale, total + scale.log()
        return total + (final @ alpha).log()

    return forward


def _share_of_step(den_graph: Graph, numerators: list[Graph]) -> str:
    config = read_yaml(PAPER_CONFIG)
    inputs = {"input_size": 180, "num_bins": 40, "ivector_size": 100}
    sizes = {"any": den_graph.num_pdfs}
    network = AcousticNetwork(config["encoder_conf"] | inputs, config["head_conf"], sizes)
    model = LfmmiModel(network, [den_graph], [1.0], Objective(), None).cuda()
    optimizer = Muon(model.parameters())
    tables = [torch.from_numpy(graph.table).float().cuda() for graph in numerators]
    graphs = GraphTables(pad_sequence(tables, True), torch.tensor(list(map(len, tables))).cuda())
    lengths = torch.full((_BATCH,), _FRAMES)
    speech, corpus = torch.randn(_BATCH, 3 * _FRAMES, 180).cuda(), torch.zeros(_BATCH, 1).long()

    def step() -> None:
        model(speech, 3 * lengths.cuda(), *graphs, corpus.cuda())[0].backward()
        optimizer.step()
        optimizer.zero_grad()

    rows = torch.randn(_BATCH * _FRAMES, den_graph.num_pdfs).cuda()
    scores = Scores(rows, lengths.cumsum(0) - lengths, lengths)
    numerator = measure_on_gpu(lambda: native.own_graphs(graphs, scores)).seconds
    denominator = measure_on_gpu(lambda: native.shared_graph(den_graph, scores, 0.1)).seconds
    whole = measure_on_gpu(step).seconds
    return (
        f"Numerator ({1e3 * numerator:.1f} ms) and denominator ({1e3 * denominator:.1f} ms) are "
        f"{(numerator + denominator) / whole:.0%} of a step of the paper's network "
        f"({1e3 * whole:.0f} ms)"
    )
