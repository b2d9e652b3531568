"""`align` against the Montreal Forced Aligner, trained on the same speech with the same lexicon.

ALIGNMENT_SYSTEM names an LF-MMI system as WORK/exp/SYSTEM/CORPUS, and ALIGNMENT_TIMIT a folder with
TIMIT's .wav, .txt and .wrd files. Both are timed as programs on one core, from audio to TextGrids.
MFA's lexicon has only the words that it needs, which shortens its start.
"""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import soundfile
from praatio import textgrid

from benchmarks.comparison import Comparison, Row, attempt
from benchmarks.measure import Measured, measure_program
from benchmarks.peers import on_one_core, put_on_path
from benchmarks.word_boundaries import boundary_errors, marked_words, summary
from espnet_ext.config import require, write_yaml
from espnet_ext.data.manifests import read_manifests
from espnet_ext.data.time_marks import Span
from espnet_ext.files import write_lines
from espnet_ext.text.lexicon import Lexicon

# The first four stages of its default. The others repeat the last with 40,000 Gaussians or more.
_MFA_STAGES = [
    {"monophone": {"subset": 10000, "boost_silence": 1.25}},
    {"triphone": {"boost_silence": 1.25, "num_leaves": 2000, "max_gaussians": 10000}},
    {"lda": {"num_leaves": 2500, "max_gaussians": 15000}},
    {"sat": {"num_leaves": 2500, "max_gaussians": 15000}},
]
_RATE = 16000


def compare() -> Iterator[Row]:
    names = "ALIGNMENT_SYSTEM", "ALIGNMENT_TIMIT"
    require(os.environ.keys() >= set(names), f"set {' and '.join(names)}; see docs/speed.md")
    system, timit = (Path(os.environ[name]).absolute() for name in names)
    put_on_path("mfa", ".mfa", "montreal-forced-aligner", "kaldi=*=cpu*")
    lexicon, trained = Lexicon.read(system / "model/lexicon.txt"), system / "mfa.zip"
    with tempfile.TemporaryDirectory() as folder:
        work, data = Path(folder), system.parents[2] / "data" / system.name
        os.environ["MFA_ROOT_DIR"] = str(work / "mfa")
        if not trained.exists():
            _train_mfa(_as_corpus(data / "train", work / "train"), lexicon, trained)
        yield attempt("alignment/timit", _race, system, lexicon, timit, work / "timit")
        largest = max(data.glob("test*"), key=lambda part: (part / "text").stat().st_size)
        corpus = _as_corpus(largest, work / largest.name)
        yield attempt(f"alignment/{largest.name}", _race, system, lexicon, corpus, work / "test")


def _race(name: str, system: Path, lexicon: Lexicon, corpus: Path, work: Path) -> Comparison:
    command = [sys.executable, "-m", "espnet_ext", "align", system / "model", corpus]
    ours = measure_program(*on_one_core(), *command, "--textgrid", work / "ours")
    words = _dictionary(corpus, lexicon, work)
    theirs = _mfa("align", corpus, words, system / "mfa.zip", work / "MFA")
    remark = ""
    if files := sorted(corpus.rglob("*.wrd")):
        for side in ("ours", "MFA"):
            grids = {file.stem: file for file in (work / side).rglob("*.TextGrid")}
            errors = (boundary_errors(marked_words(x), _words_in(grids.get(x.stem))) for x in files)
            remark += f"{side}: {summary(errors)}. "
    return Comparison(name, "MFA", ours, theirs, remark)


def _words_in(file: Path | None) -> list[Span]:
    entries = textgrid.openTextgrid(str(file), False).getTier("words").entries if file else []
    return [Span(entry.label, entry.start, entry.end, 1) for entry in entries]


def _as_corpus(part: Path, folder: Path) -> Path:
    """A folder for each speaker, with a .lab beside each WAV file."""
    for each in read_manifests(part / "cuts.jsonl.gz").utterances:
        file = folder / (each.speaker or "all") / f"{each.id}.lab"
        write_lines(file, [each.text or ""])
        soundfile.write(file.with_suffix(".wav"), each.read(_RATE), _RATE)
    return folder


def _dictionary(corpus: Path, lexicon: Lexicon, folder: Path) -> Path:
    texts = [*corpus.rglob("*.lab"), *corpus.rglob("*.txt")]
    words = {word.lower() for file in texts for word in file.read_text().split() if word in lexicon}
    lines = (f"{x}\t{' '.join(phones)}" for x in sorted(words) for phones in lexicon.pronounce(x))
    write_lines(folder / "words.dict", lines)
    return folder / "words.dict"


def _train_mfa(corpus: Path, lexicon: Lexicon, output: Path) -> None:
    config, trained = corpus.with_suffix(".yaml"), corpus.with_suffix(".zip")
    write_yaml(config, {"training": _MFA_STAGES})
    words = _dictionary(corpus, lexicon, corpus.parent)
    _mfa("train", corpus, words, trained, "--config_path", config)
    shutil.move(trained, output)


def _mfa(*arguments: object) -> Measured:
    return measure_program(*on_one_core(), "mfa", *arguments, "--clean", "--num_jobs", 1)
