import kaldi_decoder
import kaldifst
import numpy as np
import pytest

from espnet_ext.errors import InputError
from espnet_ext.files import write_lines
from espnet_ext.lfmmi import viterbi
from espnet_ext.lfmmi.decoding_graph import write_decoding_graph
from espnet_ext.lfmmi.lang import GraphCompiler, LangConfig
from espnet_ext.lfmmi.nbest import best_sequences
from espnet_ext.lfmmi.search_graph import SearchGraph
from espnet_ext.text.kneser_ney import kneser_ney_arpa
from espnet_ext.text.lexicon import Lexicon
from tests.lfmmi import truth
from tests.speech import WORDS


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("penalty", [0.0, 1.5])
def test_finds_the_best_of_all_paths(seed, penalty):
    scores = 2 * np.random.default_rng(seed).standard_normal((seed, 4))
    graph = SearchGraph.of(kaldifst.compile(truth.TRANSDUCER_TEXT))
    path = viterbi.best_path(graph, -scores, penalty, 50.0, 1000)
    assert path.is_complete and path.labels == max(truth.transducer_paths(0, scores, penalty))[1]


@pytest.mark.parametrize("seed", range(7))
@pytest.mark.parametrize(("penalty", "beam"), [(0.0, 50.0), (1.5, 50.0), (-0.5, 4.0)])
def test_the_nbest_are_the_best_distinct_sequences_of_all_paths(seed, penalty, beam):
    scores = 2 * np.random.default_rng(seed).standard_normal((seed, 4))
    paths = sorted(truth.transducer_paths(0, scores, penalty))
    best = sorted({tuple(x): -score for score, x in paths}.items(), key=lambda each: each[1])
    wanted = [each for each in best if each[1] <= best[0][1] + beam][:6]
    graph = SearchGraph.of(kaldifst.compile(truth.TRANSDUCER_TEXT))
    found = best_sequences(graph, -scores, penalty, beam, 1000, 6)
    assert [tuple(labels) for labels, _ in found] == [labels for labels, _ in wanted]
    assert [cost for _, cost in found] == pytest.approx([cost for _, cost in wanted], abs=1e-4)


@pytest.fixture(scope="module")
def graph_file(tmp_path_factory):
    folder, text = tmp_path_factory.mktemp("graph"), np.random.default_rng(0).choice(WORDS, (40, 4))
    write_lines(folder / "lm", kneser_ney_arpa(text.tolist(), 3))
    units = GraphCompiler(text.tolist(), Lexicon(), LangConfig(True, 5)).units
    write_decoding_graph(units, Lexicon(), folder / "lm", folder)
    return folder / "HCLG.fst"


@pytest.mark.parametrize("history_rows", [2, 1 << 16])
@pytest.mark.parametrize(("beam", "max_active"), [(1e4, 10**6), (25.0, 10**6), (1e4, 200)])
def test_agrees_with_kaldis_decoder(graph_file, monkeypatch, history_rows, beam, max_active):
    monkeypatch.setattr(viterbi, "_FIRST_HISTORY_ROWS", history_rows)
    graph, fst = SearchGraph.read(graph_file), kaldifst.StdVectorFst.read(str(graph_file))
    scores = 2 * np.random.default_rng(1).standard_normal((400, graph.num_pdfs), np.float32)
    decoder = kaldi_decoder.FasterDecoder(fst, kaldi_decoder.FasterDecoderOptions(beam=1e4))
    decoder.decode(kaldi_decoder.DecodableCtc(scores))
    wanted = kaldifst.get_linear_symbol_sequence(decoder.get_best_path()[1])[2]
    assert len(wanted) > 20
    assert viterbi.best_path(graph, -scores, 0.0, beam, max_active).labels == wanted
    assert best_sequences(graph, -scores, 0.0, beam, 10**6, 3)[0][0] == wanted


def test_labels_come_with_their_frames_and_a_dead_end_is_reported():
    graph = SearchGraph.of(kaldifst.compile("0 1 1 7\n1 1 1 0\n1 2 2 8\n2\n"))
    costs = np.zeros((4, 2))
    assert viterbi.best_path(graph, costs, 0, 10, 100) == ([7, 8], [0, 3], True)
    assert viterbi.best_path(graph, costs[:1], 0, 10, 100) == ([7], [0], False)
    assert best_sequences(graph, costs[:1], 0, 10, 100, 5) == [([7], 0.0)]


@pytest.mark.parametrize("kept", [0, 30, 70, -16, -1])
def test_a_truncated_graph_is_refused(graph_file, tmp_path, kept):
    (tmp_path / "cut").write_bytes(graph_file.read_bytes()[:kept])
    with pytest.raises(InputError, match="damaged"):
        SearchGraph.read(tmp_path / "cut")
