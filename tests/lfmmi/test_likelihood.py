"""Every engine against float64 truth. This file also runs in the k2 environment."""

import importlib
import importlib.util
import math

import pytest
import torch

from espnet_ext.lfmmi import Graph, log_likelihood
from espnet_ext.lfmmi.engines import native
from tests.lfmmi import truth

HAS_K2 = importlib.util.find_spec("k2") is not None
needs_k2 = pytest.mark.skipif(not HAS_K2, reason="k2 is not installed; tests/run.sh --k2 has it")


class Backend:
    def __init__(self, name):
        self.engine = "k2" if name == "k2" else "native"
        self.device = "cuda" if name == "triton" and torch.cuda.is_available() else "cpu"
        self.is_interpreted = name == "triton" and self.device == "cpu"

    def __call__(self, graph, scores, lengths, **options):
        return truth.values_and_gradients(
            lambda x: log_likelihood(graph, x, lengths, self.engine, **options),
            scores.to(self.device),
        )


@pytest.fixture(params=["numba", "triton", pytest.param("k2", marks=needs_k2)])
def backend(request, monkeypatch):
    if request.param == "triton":
        pytest.importorskip("triton")
        kernels = importlib.import_module("espnet_ext.lfmmi.engines.gpu")
        monkeypatch.setattr(native, "kernels_for", lambda _: kernels)
    return Backend(request.param)


@pytest.fixture
def fast_backend(backend):
    if backend.is_interpreted:
        pytest.skip("too slow for Triton's interpreter; it runs where there is a GPU")
    return backend


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("shared", [True, False])
def test_agrees_with_listing_every_path(backend, seed, shared):
    lengths = [2, 4, 0, 1, 3]
    graphs = truth.random_graph(seed) if shared else [truth.random_graph(seed + n) for n in lengths]
    scores = 3 * torch.randn(5, 4, 5)
    wanted = truth.expected(truth.by_enumeration, graphs, scores, lengths)
    truth.assert_agree(backend(graphs, scores, lengths), wanted)


@pytest.mark.parametrize("leak", [0.0, 0.1])
@pytest.mark.parametrize("scale", [1, 30])
def test_ragged_unsorted_batch(backend, leak, scale):
    lengths = [7, 12, 3] if backend.is_interpreted else torch.randint(1, 41, (19,)).tolist()
    graph = truth.random_graph(1, states=40, arcs=200, pdfs=30)
    scores = scale * (2 * torch.rand(len(lengths), 40, 31) - 1)
    wanted = truth.expected(truth.by_recursion, graph, scores, lengths, leak=leak)
    truth.assert_agree(backend(graph, scores, lengths, leak=leak), wanted)


@pytest.mark.parametrize(("scale", "leak"), [(1, 0.0), (5, 0.1), (30, 0.0)])
def test_kaldis_denominator(fast_backend, scale, leak):
    graph, lengths = truth.kaldi_den_graph(), [31, 50, 9]
    scores = scale * (2 * torch.rand(3, 50, graph.num_pdfs) - 1)
    wanted = truth.expected(truth.by_recursion, graph, scores, lengths, leak=leak)
    truth.assert_agree(fast_backend(graph, scores, lengths, leak=leak), wanted)


@pytest.mark.parametrize("scale", [2, 30])
@pytest.mark.parametrize("kind", ["denominator", "numerator"])
def test_sixty_seconds(fast_backend, scale, kind):
    graph = truth.random_graph(2, states=40, arcs=200, pdfs=30)
    if kind == "numerator":
        graph = [truth.chain_graph(torch.randint(30, (600,)).tolist())]
    scores = scale * torch.randn(1, 2000, 30).sign() * (1 - 0.1 * torch.rand(1, 2000, 30))
    wanted = truth.expected(truth.by_recursion, graph, scores, [2000])
    assert wanted[0].isfinite().all()
    truth.assert_agree(fast_backend(graph, scores, [2000]), wanted)


def test_a_path_that_underflows_from_both_ends_is_not_lost(backend):
    two_loops = Graph.from_text("0 1 1 1\n1 1 1 1\n0 2 2 2\n2 2 2 2\n1\n2")
    second = torch.tensor([-30.0] * 3 + [30.0] * 7 + [-30.0] * 3)
    scores = torch.stack([-second, second], 1)[None]
    totals, gradient = backend(two_loops, scores, [13])
    assert totals.item() == pytest.approx(30)
    torch.testing.assert_close(gradient[0, :, 1], torch.ones(13).double())


@pytest.mark.parametrize("shared", [True, False])
def test_an_impossible_utterance_harms_no_other(backend, shared):
    graph, lengths = truth.chain_graph([0, 1, 2, 1]), [6, 3, 4]
    scores = torch.randn(3, 6, 3)
    totals, gradient = backend(graph if shared else [graph] * 3, scores, lengths)
    assert totals.isneginf().tolist() == [False, True, False]
    assert not gradient[1].any()
    wanted = truth.expected(truth.by_enumeration, graph, scores, lengths)
    truth.assert_agree((totals, gradient), wanted)


@pytest.mark.parametrize("shared", [True, False])
def test_padding_is_never_read(backend, shared):
    graph = truth.random_graph(3) if shared else [truth.random_graph(3)] * 2
    scores = torch.randn(2, 6, 5)
    wanted = backend(graph, scores, [3, 6])
    scores[0, 3:] = math.nan
    truth.assert_agree(backend(graph, scores, [3, 6]), wanted)


def test_scores_of_minus_infinity_close_arcs(backend):
    scores = torch.tensor([[[0.5, -math.inf], [1.0, 2.0]], [[-math.inf, -math.inf], [0, 0]]])
    totals, gradient = backend(Graph.from_text("0 0 1 1\n0 0 2 2\n0"), scores, [2, 2])
    torch.testing.assert_close(totals, scores.logsumexp(2).sum(1).double())
    assert gradient.isfinite().all()


@pytest.mark.parametrize("shared", [True, False])
def test_a_nan_score_shows_in_its_own_result_only(backend, shared):
    graph, scores = truth.chain_graph([0, 1]), torch.randn(2, 4, 2)
    scores[0, 1, 0] = math.nan
    totals, gradient = backend(graph if shared else [graph] * 2, scores, [4, 4])
    assert totals[0].isnan()
    assert totals[1].isfinite() and gradient[1].isfinite().all()


def test_ordinary_scores_stay_on_the_fast_kernel(backend, monkeypatch):
    monkeypatch.setattr(native, "_log_domain", None)
    graph = truth.random_graph(1, states=40, arcs=200, pdfs=30)
    assert backend(graph, 4 * torch.randn(2, 20, 30), [20, 11], leak=0.1)[0].isfinite().all()


@needs_k2
@pytest.mark.parametrize("graph", ["random", "kaldi"])
def test_native_agrees_with_unpruned_k2(graph):
    graph = truth.kaldi_den_graph() if graph == "kaldi" else truth.random_graph(4, 60, 400, 50)
    scores, lengths = 2 * torch.randn(4, 60, graph.num_pdfs), [17, 60, 5, 42]
    truth.assert_agree(*(Backend(name)(graph, scores, lengths) for name in ("numba", "k2")))


def test_float64_passes_a_numerical_gradient_check():
    scores = torch.randn(2, 4, 5, dtype=torch.float64, requires_grad=True)
    graph = truth.random_graph(1)
    assert torch.autograd.gradcheck(lambda x: log_likelihood(graph, x, [4, 3], leak=0.1), scores)


def test_threads_and_batch_mates_change_nothing():
    graph, scores = truth.random_graph(1, 40, 200, 30), torch.randn(20, 15, 30)
    lengths = torch.arange(20) % 15 + 1
    alone = [log_likelihood(graph, scores[i : i + 1], lengths[i : i + 1]) for i in range(20)]
    assert torch.equal(log_likelihood(graph, scores, lengths), torch.cat(alone))


@pytest.mark.parametrize(
    ("shape", "lengths", "engine", "message"),
    [
        ((2, 4, 5), [4], "native", "expected scores"),
        ((1, 4, 5), [5], "native", "from 0 to 4"),
        ((1, 4, 5), [0.5], "native", "whole numbers"),
        ((1, 4, 2), [4], "native", "has 5 pdfs"),
        ((1, 4, 5), [4], "nativ", "did you mean 'native'"),
    ],
)
def test_bad_arguments(shape, lengths, engine, message):
    with pytest.raises(ValueError, match=message):
        log_likelihood(truth.random_graph(0), torch.zeros(shape), lengths, engine)
