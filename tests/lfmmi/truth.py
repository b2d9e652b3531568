"""Independent answers for the engines, and graphs to ask about."""

import itertools
import math
import os
import random
from pathlib import Path

import pytest
import torch

from espnet_ext.files import read_text
from espnet_ext.lfmmi import Graph


def random_graph(seed, states=6, arcs=18, pdfs=5):
    """With parallel arcs, dead ends, unreachable states and costs of either sign."""
    draw = random.Random(seed)
    ends = [(0, draw.randrange(states))]
    ends += [(draw.randrange(states), draw.randrange(states)) for _ in range(arcs - 1)]
    lines = [f"{a} {b} {draw.randint(1, pdfs)} 0 {draw.uniform(-1, 3)}" for a, b in ends]
    lines += [f"{state} {draw.uniform(-1, 2)}" for state in draw.sample(range(states), 3)]
    return Graph.from_text("\n".join(lines))


def chain_graph(pdfs):
    """Each pdf in turn, for one frame or more."""
    arcs = (f"{i} {i + 1} {p + 1} 0\n{i + 1} {i + 1} {p + 1} 0" for i, p in enumerate(pdfs))
    return Graph.from_text("\n".join([*arcs, str(len(pdfs))]))


def kaldi_den_graph():
    if "KALDI_DEN_FST" not in os.environ:
        pytest.skip("set KALDI_DEN_FST to the fstprint output of a den.fst that Kaldi built")
    return Graph.from_text(read_text(Path(os.environ["KALDI_DEN_FST"])))


def by_enumeration(graph, scores):
    """List every path of (T, P) scores."""
    paths = [(0, scores.new_zeros(()))]
    arcs = list(zip(graph.source, graph.target, graph.pdf, graph.weight))
    for row in scores:
        pairs = itertools.product(paths, arcs)
        paths = [(b, total + row[p] + w) for (at, total), (a, b, p, w) in pairs if a == at]
    ends = [total + graph.final[at] for at, total in paths if graph.final[at] > -math.inf]
    return torch.stack(ends).logsumexp(0) if ends else scores.sum() * 0 - math.inf


def by_recursion(graph, scores, leak=0.0):
    """The textbook forward algorithm on (T, P) scores, for autograd to differentiate."""
    source, target, pdf, weight, final, landing = (
        torch.from_numpy(array).to(scores.device)
        for array in (
            *(graph.source, graph.target, graph.pdf, graph.weight, graph.final),
            graph.occupancy,
        )
    )
    never = -1e30  # -inf would give NaN gradients
    alpha = torch.full_like(final, never)
    alpha[0] = 0
    for row in scores:
        flow = alpha[source] + weight + row[pdf]
        peak = torch.full_like(alpha, never).scatter_reduce(0, target, flow.detach(), "amax")
        sums = torch.zeros_like(alpha).index_add(0, target, (flow - peak[target]).exp())
        alpha = peak + sums.clamp(min=1e-300).log()
        if leak:
            alpha = alpha.logaddexp(alpha.logsumexp(0) + (leak * landing).log().clamp(min=never))
    total = (alpha + final.clamp(min=never)).logsumexp(0)
    return total if total > never / 2 else scores.sum() * 0 - math.inf


def values_and_gradients(function, scores):
    scores = scores.clone().requires_grad_()
    totals = function(scores)
    totals.backward(torch.arange(1.0, len(totals) + 1).to(totals) / len(totals))
    return totals.detach().double().cpu(), scores.grad.double().cpu()


def expected(truth, graphs, scores, lengths, **options):
    graphs = graphs if isinstance(graphs, list) else [graphs] * len(scores)

    def each(x):
        totals = [truth(g, x[i, : lengths[i]], **options) for i, g in enumerate(graphs)]
        return torch.stack(totals) + 0 * x.nan_to_num().sum()

    return values_and_gradients(each, scores.double())


def assert_agree(actual, wanted):
    """To 1e-4, or to the precision of a float32 result where that is coarser."""
    torch.testing.assert_close(actual[0], wanted[0], atol=1e-4, rtol=2e-7)
    torch.testing.assert_close(actual[1], wanted[1], atol=1e-4, rtol=0)


# (source, target, pdf + 1, word, cost). Epsilon arcs carry words and costs, as back-off arcs do.
_ARCS = [
    (0, 1, 1, 1, 0.5),
    (0, 2, 0, 0, 1.0),
    (1, 1, 2, 0, 0.1),
    (1, 2, 0, 2, 0.3),
    (1, 3, 3, 3, 0.2),
    (2, 3, 4, 0, 0.7),
    (2, 1, 3, 4, 0.4),
    (3, 3, 1, 0, 0.6),
    (3, 0, 0, 0, 0.2),
]
_FINAL = {3: 0.3, 2: 1.5}
TRANSDUCER_TEXT = "".join(" ".join(map(str, row)) + "\n" for row in [*_ARCS, *_FINAL.items()])


def transducer_paths(state, scores, penalty):
    """(score, words) of every path from `state` that uses up the (T, 4) scores."""
    if not len(scores) and state in _FINAL:
        yield -_FINAL[state], []
    for source, target, label, word, cost in _ARCS:
        if source == state and (not label or len(scores)):
            gain = (scores[0, label - 1] if label else 0) - cost - penalty * (word > 0)
            for total, words in transducer_paths(target, scores[1:] if label else scores, penalty):
                yield total + gain, [word] * (word > 0) + words
