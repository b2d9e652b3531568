"""LF-MMI updates on one CPU thread, against Kaldi with the same network, weights and graphs."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import kaldifst
import numpy as np
import torch

from benchmarks.comparison import Comparison, Row, attempt
from benchmarks.kaldi_model import Nnet3, with_transition_ids, write_transition_model
from benchmarks.measure import measure
from benchmarks.peers import PAPER_CONFIG, kaldi, kaldi_pipe, trained_system
from benchmarks.products import share_of_rate
from espnet_ext.config import read_yaml
from espnet_ext.data.archives import read_archive, write_archive
from espnet_ext.files import read_json, read_text
from espnet_ext.lfmmi.graph import Graph
from espnet_ext.lfmmi.topology import compile_fst
from espnet_ext.tasks.base import collate
from espnet_ext.tasks.lfmmi import LfmmiTask

_BATCH, _BATCHES, _FRAMES = 16, 30, 330  # Kaldi needs one length within a batch
_PAPER_BATCHES = 8


def compare() -> Iterator[Row]:
    system, paper = trained_system(), read_yaml(PAPER_CONFIG)
    with tempfile.TemporaryDirectory() as folder:
        sizes = read_json(system / "network/network.json")["num_pdfs"]
        write_transition_model(sizes[system.name], Path(folder, "trans"))
        yield attempt("training/small", _training, system, {}, _BATCHES, Path(folder))
        layers = {key: paper[key] for key in ("encoder_conf", "head_conf")}
        yield attempt("training/paper", _training, system, layers, _PAPER_BATCHES, Path(folder))


def _training(
    name: str, system: Path, layers: dict[str, Any], batches: int, scratch: Path
) -> Comparison:
    """The first updates of the system's training, with `layers` laid over its config."""
    work, corpus = system.parents[2], system.name
    args = LfmmiTask.get_parser().parse_args([])
    vars(args).update(read_yaml(system / "train/config.yaml"), engine="native", **layers)
    torch.manual_seed(0)
    model = LfmmiTask.build_model(args)
    network = model.network
    features = read_archive(work / "dump" / corpus / "train_sp/feats.scp")
    numerators = read_archive(work / "lang" / corpus / "train_sp/numerators.scp")
    keys = [key for key in numerators if 0.6 * _FRAMES < len(features[key]) <= _FRAMES]
    keys = keys[: min(len(keys) // _BATCH, batches) * _BATCH]
    speech = {
        k: np.pad(features[k], ((0, _FRAMES - len(features[k])), (0, 0)), "edge") for k in keys
    }

    write_archive(scratch / "feats.scp", speech.items())
    with kaldifst.VectorFstWriter(f"ark:{scratch}/num.ark") as writer:
        for key in keys:
            writer.write(key, kaldifst.compile(with_transition_ids(_text(numerators[key]))))
    kaldifst.compile(read_text(work / "lang" / corpus / "den.fst.txt")).write(f"{scratch}/den.fst")
    Nnet3(network, corpus, for_training=True).write(scratch / "train.txt")
    kaldi("nnet3-copy", "--learning-rate=0.0002", scratch / "train.txt", scratch / "train.raw")
    context = 3 * (network.encoder.context + len(network.head(corpus).tdnns))
    kaldi(
        *("nnet3-chain-e2e-get-egs", f"--left-context={context}", f"--right-context={context}"),
        *(f"--num-frames={_FRAMES}", "--frame-subsampling-factor=3", f"scp:{scratch}/feats.scp"),
        *(f"ark:{scratch}/num.ark", scratch / "trans", f"ark:{scratch}/egs"),
    )
    kaldi(
        "nnet3-chain-merge-egs",
        f"--minibatch-size={_BATCH}",
        f"ark:{scratch}/egs",
        f"ark:{scratch}/merged",
    )
    command = (
        *("nnet3-chain-train", "--use-gpu=no", "--xent-regularize=0.1", "--l2-regularize=5e-5"),
        *("--leaky-hmm-coefficient=0.1", scratch / "train.raw", scratch / "den.fst"),
        *(f"ark:{scratch}/merged", scratch / "out.raw"),
    )
    peer = kaldi(*command)
    peer_objective = _first_objective(scratch)

    (optimizer,) = LfmmiTask.build_optimizers(args, model)
    inputs = [
        (
            key,
            {
                "speech": speech[key],
                "numerator": np.array(numerators[key]),
                "corpus": np.array([0]),
            },
        )
        for key in keys
    ]

    def train(count: int = len(keys)) -> None:
        for start in range(0, count, _BATCH):
            model(**collate(inputs[start : start + _BATCH])[1])[0].backward()
            optimizer.step()
            optimizer.zero_grad()

    our_objective = float(model(**collate(inputs[:_BATCH])[1])[1]["mmi"])
    np.testing.assert_allclose(our_objective, peer_objective, atol=0.05)
    train(_BATCH)  # loads the kernels
    ours, audio = measure(train), len(keys) * _FRAMES / 100
    remark = f"{audio / ours.seconds:.0f} against {audio / peer.seconds:.0f} s of audio a second; "
    remark += share_of_rate(lambda: train(_BATCH), ours.seconds * _BATCH / len(keys))
    return Comparison(name, "Kaldi", ours, peer, remark)


def _first_objective(scratch: Path) -> float:
    """Of the first batch, for each frame."""
    first = f"nnet3-chain-subset-egs --n=1 --randomize-order=false ark:{scratch}/merged ark:-"
    score = f"nnet3-chain-compute-prob --leaky-hmm-coefficient=0.1 {scratch}/train.raw"
    log = kaldi_pipe(first, f"{score} {scratch}/den.fst ark:- 2>&1").result
    return float(re.findall(r"for 'output' is (\S+)", log)[0])


def _text(table: np.ndarray) -> str:
    graph = Graph.from_table(table)
    arcs = zip(graph.source, graph.target, graph.pdf + 1, graph.pdf + 1, -graph.weight, strict=True)
    ends = [(state, -weight) for state, weight in enumerate(graph.final) if weight > -np.inf]
    return compile_fst([*arcs, *ends]).to_str()
