"""Training an i-vector extractor and extracting, against Kaldi with the same sizes and iterations.

Kaldi is handed spliced and projected frames, which our side computes within its time.
"""

import contextlib
import functools
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.comparison import Comparison, Row, attempt
from benchmarks.measure import Measured, measure
from benchmarks.peers import kaldi, kaldi_pipe, trained_system
from espnet_ext.data.archives import read_archive, write_archive
from espnet_ext.data.tables import write_table
from espnet_ext.features.ivector import IvectorExtractor, splice
from espnet_ext.features.ivector_training import IvectorConfig, dump_ivectors, train_extractor
from espnet_ext.features.ubm import DiagonalGmm, em_step
from espnet_ext.files import read_json, write_json

_INPUTS = {"small": (150, IvectorConfig(40, 128)), "large": (1000, IvectorConfig())}
_DUMP = Path("dump")
_PRIOR_OFFSET = 1e4  # Kaldi keeps the means in a first dimension, which this all but fixes
_MOST_FRAMES = 1000  # both limit the counts of longer utterances, each in its own way


def compare() -> Iterator[Row]:
    for name, (count, config) in _INPUTS.items():
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            corpus = _Corpus(count, config)
            yield attempt(f"ivectors/training/{name}", corpus.training)
            yield attempt(f"ivectors/extraction/{name}", corpus.extraction)


class _Corpus:
    """Its files are in the current folder."""

    def __init__(self, count: int, config: IvectorConfig) -> None:
        system, self._config = trained_system(), config
        source = system.parents[2] / "dump" / system.name
        archive = read_archive(source / "train_sp/feats.scp")
        self._speech = {key: archive[key][:_MOST_FRAMES] for key in list(archive)[:count]}
        self._settings = read_json(source / "features.json")
        write_archive(_DUMP / "train_sp/feats.scp", self._speech.items())
        write_table(_DUMP / "train_sp/utt2spk", {key: key for key in self._speech})
        write_json(_DUMP / "features.json", self._settings)

    def training(self, name: str) -> Comparison:
        ours = self._trained
        extractor, frames = ours.result, self._write_frames()
        peer, their_fit = _train_kaldi(self._config)
        gmm = DiagonalGmm(extractor.weights, extractor.means, extractor.variances)
        fit = em_step(gmm, np.concatenate(frames))[1]
        np.testing.assert_allclose(fit, their_fit, rtol=0.05)
        minutes = sum(map(len, frames)) / 6000
        remark = f"{minutes:.0f} minutes; UBM fit {fit:.1f} and {their_fit:.1f}"
        return Comparison(name, "Kaldi", ours, peer, remark)

    def extraction(self, name: str) -> Comparison:
        extractor = self._trained.result
        self._write_frames()
        _write_for_kaldi(extractor)
        ours = measure(lambda: dump_ivectors(extractor, _DUMP, Path("ours"), False))
        extract = "ivector-extract --compute-objf-change=false same.ie scp:frames.scp ark,s,cs:-"
        peer = kaldi_pipe(*_posteriors("same.dubm"), f"{extract} ark,scp:kaldi.ark,kaldi.scp")
        own, theirs = map(read_archive, (Path("ours/train_sp/ivectors.scp"), Path("kaldi.scp")))
        for key in self._speech:
            np.testing.assert_allclose(own[key], theirs[key][1:], atol=0.02)
        return Comparison(name, "Kaldi", ours, peer)

    @functools.cached_property
    def _trained(self) -> Measured:
        with contextlib.redirect_stdout(None):
            return measure(lambda: train_extractor([_DUMP], self._config))

    def _write_frames(self) -> list[np.ndarray]:
        """Spliced and projected, for Kaldi."""
        extractor, bins = self._trained.result, self._settings["num_bins"]
        spliced = (splice(x[:, :bins], np.arange(len(x))) for x in self._speech.values())
        frames = [(each - extractor.centre) @ extractor.projection for each in spliced]
        write_archive(Path("frames.scp"), zip(self._speech, frames, strict=True))
        return frames


def _posteriors(ubm: str) -> list[str]:
    return [f"gmm-global-get-post --n=5 {ubm} scp:frames.scp ark:-", "scale-post ark:- 0.1 ark:-"]


def _train_kaldi(config: IvectorConfig) -> tuple[Measured, float]:
    """As steps/online/nnet2 does, but for the UBM's refinement. Also the UBM's log-likelihood."""
    ubm = kaldi_pipe(
        f"gmm-global-init-from-feats --num-gauss={config.gaussians} --num-threads=1 "
        f"--num-iters={config.ubm_iterations} --num-frames={config.max_frames} "
        "scp:frames.scp dubm 2>&1"
    )
    start = f"ivector-extractor-init --ivector-dim={config.size} --use-weights=false - ie"
    steps = [
        ubm,
        kaldi_pipe("gmm-global-to-fgmm dubm -", start),
        kaldi_pipe(*_posteriors("dubm"), "cat >post"),
    ]
    for _ in range(config.iterations):
        steps += [
            kaldi_pipe("ivector-extractor-acc-stats ie scp:frames.scp ark,s,cs:post acc"),
            kaldi_pipe("ivector-extractor-est ie acc ie"),
        ]
    fit = float(re.findall(r"Likelihood per frame on iteration \d+ was (\S+)", ubm.result)[-1])
    return functools.reduce(Measured.then, steps), fit


def _write_for_kaldi(own: IvectorExtractor) -> None:
    def text(rows: object) -> str:
        return "[ " + "\n".join(" ".join(map(str, row)) for row in rows) + " ] "  # type: ignore[attr-defined]

    Path("dubm.txt").write_text(
        f"<DiagGMM> <WEIGHTS> {text([own.weights])} <MEANS_INVVARS> "
        f"{text(own.means / own.variances)} <INV_VARS> {text(1 / own.variances)} </DiagGMM>\n"
    )
    columns = (
        own.means[..., None] / _PRIOR_OFFSET,
        own.variability * own.variances[..., None] ** 0.5,
    )
    lower = ([[0] * n + [1 / x] for n, x in enumerate(each)] for each in own.variances)
    Path("ie.txt").write_text(
        f"<IvectorExtractor> <w> [ ] <w_vec> {text([own.weights])} <M> {len(own.weights)} "
        f"{''.join(map(text, np.concatenate(columns, 2)))} <SigmaInv> {''.join(map(text, lower))} "
        f"<IvectorOffset> {_PRIOR_OFFSET} </IvectorExtractor>\n"
    )
    kaldi("gmm-global-copy", "dubm.txt", "same.dubm")
    kaldi("ivector-extractor-copy", "ie.txt", "same.ie")
