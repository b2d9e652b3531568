"""Prints the seconds of one update of a recipe's default network: `lfmmi` or `attention`."""

import sys
import time
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence

from benchmarks.language import make_language
from benchmarks.peers import ROOT
from espnet_ext.config import read_yaml
from espnet_ext.lfmmi import Graph
from espnet_ext.lfmmi.model import LfmmiModel
from espnet_ext.lfmmi.network import AcousticNetwork
from espnet_ext.lfmmi.objective import Objective
from espnet_ext.training.muon import Muon

_BATCH, _FRAMES, _BINS, _SECONDS = 16, 300, 40, 3.0


def _lfmmi() -> tuple[Any, list[torch.Tensor]]:
    config = read_yaml(ROOT / "egs2/TEMPLATE/lfmmi1/conf/train.yaml")
    compiler, sentences = make_language("small")
    graph = Graph.from_text(compiler.denominator())
    encoder = config["encoder_conf"] | {"input_size": _BINS, "num_bins": _BINS}
    network = AcousticNetwork(encoder, config["head_conf"], {"any": graph.num_pdfs})
    numerators = [compiler.numerator(tuple(words)) for words in sentences[:_BATCH]]
    tables = [torch.from_numpy(each.table).float() for each in numerators]
    speech = torch.randn(_BATCH, _FRAMES, _BINS), torch.full((_BATCH,), _FRAMES)
    graphs = pad_sequence(tables, True), torch.tensor(list(map(len, tables)))
    corpus = torch.zeros(_BATCH, 1).long()
    return LfmmiModel(network, [graph], [1.0], Objective(), None), [*speech, *graphs, corpus]


def _attention() -> tuple[Any, list[torch.Tensor]]:
    from espnet_ext.attention.network import build_model
    from espnet_ext.features.kinds.log_mel import LogMelFeatures
    from espnet_ext.text.tokens import TokenConfig

    layout = read_yaml(ROOT / "egs2/TEMPLATE/fixmatch1/conf/train.yaml")
    features, tokenizer = LogMelFeatures(), TokenConfig().learn(["the quick brown fox"])
    speech = torch.randn(_BATCH, _FRAMES, features.num_bins), torch.full((_BATCH,), _FRAMES)
    text = torch.randint(2, len(tokenizer.tokens) - 1, (_BATCH, 30)), torch.full((_BATCH,), 30)
    return build_model(layout, tokenizer, features), [*speech, *text]


def _seconds_of_an_update(model: Any, batch: list[torch.Tensor]) -> float:
    """The mean, as a median would hide the stalls."""
    optimizer = Muon(model.parameters())

    def update() -> None:
        model(*batch)[0].backward()
        optimizer.step()
        optimizer.zero_grad()

    update()  # loads the kernels
    started, count = time.perf_counter(), 0
    while time.perf_counter() - started < _SECONDS:
        update()
        count += 1
    return (time.perf_counter() - started) / count


if __name__ == "__main__":
    print(_seconds_of_an_update(*{"lfmmi": _lfmmi, "attention": _attention}[sys.argv[1]]()))
