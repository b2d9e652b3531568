"""Training and decoding on one CPU thread, against Kaldi with the same network and graphs.

KALDI_PEER_MODEL names a trained system in a work folder, such as work/exp/mono/an4.
Kaldi's programs must be on PATH.
"""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import kaldifst
import numpy as np

from benchmarks.kaldi_model import Nnet3, kaldi, with_transition_ids, write_transition_model
from benchmarks.report import Comparison, median_seconds
from espnet_ext.config import read_yaml, require
from espnet_ext.data.archives import read_archive, write_archive
from espnet_ext.data.tables import read_transcripts
from espnet_ext.files import read_json, read_text
from espnet_ext.lfmmi.graph import Graph
from espnet_ext.lfmmi.network import AcousticNetwork
from espnet_ext.lfmmi.search import SearchOptions, WordDecoder
from espnet_ext.lfmmi.topology import compile_fst
from espnet_ext.scoring.error_rates import count_errors, error_rate
from espnet_ext.tasks.lfmmi import LfmmiTask
from espnet_ext.training.collate import collate

_BATCH, _BATCHES, _FRAMES = 16, 30, 330  # Kaldi needs one length within a batch
_PAPER_BATCHES = 8
_PAPER_CONFIG = Path(__file__).parents[1] / "egs2/children/lfmmi1/conf/train.yaml"
_MAX_TEST_UTTERANCES = 200
_BEAM = 12.0


def compare() -> Iterator[Comparison]:
    require(bool(shutil.which("nnet3-chain-train")), "put Kaldi's programs on PATH")
    require("KALDI_PEER_MODEL" in os.environ, "set KALDI_PEER_MODEL to WORK/exp/mono/CORPUS")
    system = Path(os.environ["KALDI_PEER_MODEL"]).absolute()
    with tempfile.TemporaryDirectory() as folder:
        network = AcousticNetwork.load(system / "network")
        write_transition_model(network.layout["num_pdfs"][system.name], Path(folder, "trans"))
        yield _training(system, "own", {}, _BATCHES, Path(folder))
        paper = read_yaml(_PAPER_CONFIG)
        layers = {key: paper[key] for key in ("encoder_conf", "head_conf")}
        yield _training(system, "paper", layers, _PAPER_BATCHES, Path(folder))
        yield _decoding(system, network, Path(folder))


def _training(
    system: Path, name: str, layers: dict[str, Any], batches: int, scratch: Path
) -> Comparison:
    """The first updates of the system's training, with `layers` laid over its config."""
    work, corpus = system.parents[2], system.name
    args = LfmmiTask.get_parser().parse_args([])
    vars(args).update(read_yaml(system / "train/config.yaml"), engine="native", **layers)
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
    peer_seconds = median_seconds(lambda: kaldi(*command), 1)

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

    train(_BATCH)  # loads the kernels
    seconds, audio = median_seconds(train, 1), len(keys) * _FRAMES / 100
    rates = f"{audio / seconds:.0f} against {audio / peer_seconds:.0f} s of audio a second"
    return Comparison(
        f"kaldi/train/{corpus}/{name}", "nnet3-chain-train", seconds, peer_seconds, rates
    )


def _text(table: np.ndarray) -> str:
    graph = Graph.from_table(table)
    arcs = zip(graph.source, graph.target, graph.pdf + 1, graph.pdf + 1, -graph.weight, strict=True)
    ends = [(state, -weight) for state, weight in enumerate(graph.final) if weight > -np.inf]
    return compile_fst([*arcs, *ends]).to_str()


def _decoding(system: Path, network: AcousticNetwork, scratch: Path) -> Comparison:
    work, corpus = system.parents[2], system.name
    part = max((work / "data" / corpus).glob("test*")).name
    references = read_transcripts(work / "data" / corpus / part / "text")
    keys = list(references)[:: -(-len(references) // _MAX_TEST_UTTERANCES)]
    features = read_archive(work / "dump" / corpus / part / "feats.scp")
    shapes = write_archive(scratch / "test.scp", ((key, features[key]) for key in keys))
    options = replace(
        SearchOptions(**read_json(system / "model/model.json")["search"]),
        beam=_BEAM,
        word_penalty=0.0,
    )
    decoder = WordDecoder(system / "model")
    decoder(np.zeros((9, network.layout["num_pdfs"][corpus]), np.float32), options)  # loads it

    started = time.perf_counter()
    scores = network.scores(((features[key], None) for key in keys), corpus)
    ours = [decoder(each, options) for each in scores]
    seconds = time.perf_counter() - started

    graph = kaldifst.StdVectorFst.read(str(system / "model/HCLG.fst"))
    graph = kaldifst.compile(with_transition_ids(graph.to_str()))
    graph.write(f"{scratch}/HCLG.fst")
    Nnet3(network, corpus, for_training=False).write(scratch / "decode.txt")
    kaldi("nnet3-am-init", scratch / "trans", scratch / "decode.txt", scratch / "final.mdl")
    command = (
        *("nnet3-latgen-faster", "--frame-subsampling-factor=3", "--frames-per-chunk=150"),
        # The cheapest lattices, as we make none.
        *("--lattice-beam=0.1", "--determinize-lattice=false", "--allow-partial=true"),
        *(f"--beam={_BEAM}", f"--max-active={options.max_active}", "--min-active=20"),
        *(f"--acoustic-scale={1 / options.lm_weight}", scratch / "final.mdl", scratch / "HCLG.fst"),
        *(f"scp:{scratch}/test.scp", "ark:/dev/null", f"ark,t:{scratch}/words"),
    )
    peer_seconds = median_seconds(lambda: kaldi(*command), 1)
    labels = read_transcripts(scratch / "words")
    theirs = [[decoder.words[int(label)] for label in labels.get(key, [])] for key in keys]
    wers = [error_rate(count_errors([references[k] for k in keys], h)) for h in (ours, theirs)]
    audio = sum(shape[0] for shape in shapes.values()) / 100
    remark = (
        f"WER {wers[0]:.1f}% against {wers[1]:.1f}%; our real-time factor {seconds / audio:.4f}"
    )
    return Comparison(
        f"kaldi/decode/{corpus}", "nnet3-latgen-faster", seconds, peer_seconds, remark
    )
