import numpy as np
import pytest

from espnet_ext.errors import InputError
from espnet_ext.lfmmi import Graph


def test_reads_fstprint_output_with_any_start_state():
    graph = Graph.from_text("\ufeff98\t5\t3\t3\t0.5\r\n\r\n5 98 1 1\r\n5\t2.0\r\n98 Infinity\r\n")
    assert graph.table.tolist() == [
        [0, 1, 2, -0.5],
        [1, 0, 0, 0],
        [0, 0, -1, -np.inf],
        [1, 1, -1, -2],
    ]
    assert np.array_equal(Graph.from_table(graph.table).table, graph.table)


def test_reads_acceptors_on_request():
    graph = Graph.from_text("0 1 3 0.5\n1 1 2\n1", acceptor=True)
    assert (graph.pdf.tolist(), graph.weight.tolist()) == ([2, 1], [-0.5, 0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("0 1 0 0\n1", "line 1.*epsilon"),
        ("0 1 1 1\n1 2 3 0.5", "line 2.*acceptor=True"),
        ("0 1 a a", "whole numbers"),
        ("0 1 1 1 nan", "must be a number"),
    ],
)
def test_bad_text_names_the_line(text, message):
    with pytest.raises(InputError, match=message):
        Graph.from_text(text)
