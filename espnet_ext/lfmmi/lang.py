"""What training needs for one corpus: its units, its denominator and a numerator an utterance."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from espnet_ext.config import require
from espnet_ext.data.archives import write_archive
from espnet_ext.data.tables import read_table, read_transcripts
from espnet_ext.errors import InputError, examples
from espnet_ext.files import write_lines
from espnet_ext.lfmmi.graph import Graph
from espnet_ext.lfmmi.phone_lm import PhoneLm, expected_counts, shortened
from espnet_ext.lfmmi.topology import Topology
from espnet_ext.lfmmi.transcripts import phone_lattice
from espnet_ext.lfmmi.units import Units
from espnet_ext.nets import SUBSAMPLING
from espnet_ext.progress import note, warn, with_progress
from espnet_ext.text.lexicon import Lexicon


@dataclass(frozen=True)
class LangConfig:
    """The units and the denominator.

    Attributes:
        word_positions: tell apart a phone that begins, continues, ends or is a word.
        min_biphone_count: a rarer biphone backs off to its phone. Perturbed copies do not count.
        phone_lm_order, phone_lm_extra_histories: the denominator has every history of order - 2
            phones, and this many of order - 1.
    """

    word_positions: bool = False
    min_biphone_count: float = 100
    phone_lm_order: int = 4
    phone_lm_extra_histories: int = 2000

    def __post_init__(self) -> None:
        require(2 <= self.phone_lm_order <= 5, "phone_lm_order must be from 2 to 5")
        require(self.phone_lm_extra_histories >= 0, "phone_lm_extra_histories cannot be negative")


class GraphCompiler:
    """Estimates the units and the phone LM from the training transcripts."""

    def __init__(self, transcripts: list[list[str]], lexicon: Lexicon, config: LangConfig) -> None:
        self.lexicon = lexicon
        lattices = (phone_lattice(words, lexicon, config.word_positions) for words in transcripts)
        counts = expected_counts(lattices, config.phone_lm_order)
        self.units = Units.tie(
            shortened(counts, 1), config.min_biphone_count, config.word_positions
        )
        self._phone_lm = PhoneLm(counts, config.phone_lm_extra_histories)
        self._topology = Topology(self.units)

    def denominator(self) -> str:
        """In OpenFst's text form, like Kaldi's den.fst."""
        return self._topology.expand_fsa(self._phone_lm.fsa())

    def numerator(self, words: tuple[str, ...]) -> Graph:
        """The paths of the denominator that say `words`, so that the objective is at most 0."""
        lattice = phone_lattice(words, self.lexicon, self.units.word_positions)
        return Graph.from_text(self._topology.expand_fsa(self._phone_lm.restricted_to(lattice)))


def write_lang(
    data: Path, dump: Path, lexicon_file: Path | None, config: LangConfig, output: Path
) -> None:
    """Write units.json, den.fst.txt, and the numerators of train_sp and dev as archives."""
    transcripts = list(read_transcripts(data / "train" / "text").values())
    require(any(transcripts), f"{data / 'train' / 'text'} has no words")
    lexicon = Lexicon()
    if lexicon_file:
        lexicon = Lexicon.read(lexicon_file)
        lexicon.report_coverage((word for words in transcripts for word in words), lexicon_file)
    compiler = GraphCompiler(transcripts, lexicon, config)
    compiler.units.write(output / "units.json")
    den_text = compiler.denominator()
    write_lines(output / "den.fst.txt", den_text.splitlines())
    for part in ("train_sp", "dev"):
        numerators = _numerators(compiler, data / part / "text", dump / part / "speech_shape")
        if not write_archive(output / part / "numerators.scp", numerators):
            raise InputError(f"no utterance of {data / part} can be aligned with its transcript")
    den = Graph.from_text(den_text)
    note(f"{den.num_pdfs} pdfs; denominator of {den.num_states} states, {len(den.pdf)} arcs")


def _numerators(
    compiler: GraphCompiler, text: Path, speech_shape: Path
) -> Iterator[tuple[str, np.ndarray]]:
    transcripts, shapes = read_transcripts(text), read_table(speech_shape)
    compile_once = lru_cache(maxsize=64)(compiler.numerator)  # perturbed copies are neighbours
    too_short = []
    for key, words in with_progress(transcripts.items(), len(transcripts)):
        variants = [compiler.lexicon.pronounce(word) for word in words]
        if not all(compiler.units.names.issuperset(each) for known in variants for each in known):
            continue  # only dev can have a phone that training lacks; it is still decoded
        phones = max(sum(min(map(len, known)) for known in variants), 1)
        if phones > -(-int(shapes[key].split(",")[0]) // SUBSAMPLING):
            too_short.append(key)
        else:
            yield key, compile_once(tuple(words)).table
    if too_short:
        print("more phones than frames:", *too_short)
        warn(
            f"{len(too_short)} utterances of {text.parent.name} have more phones than frames "
            f"and are left out: {examples(too_short, 3)}"
        )
