"""What training needs for one corpus: its units, its denominator graph and its numerators."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from espnet_ext.config import require
from espnet_ext.data.archives import write_archive
from espnet_ext.data.parts import original_id
from espnet_ext.data.tables import read_table, read_transcripts
from espnet_ext.errors import InputError, examples
from espnet_ext.features.registry import read_features
from espnet_ext.files import write_lines
from espnet_ext.lfmmi.frame_rate import subsampling
from espnet_ext.lfmmi.graph import Graph
from espnet_ext.lfmmi.phone_lm import Counts, PhoneLm, expected_counts, shortened
from espnet_ext.lfmmi.topology import Topology
from espnet_ext.lfmmi.transcripts import phone_lattice
from espnet_ext.lfmmi.units import Units
from espnet_ext.progress import note, warn, with_progress
from espnet_ext.text.cleaner import Cleaner
from espnet_ext.text.lexicon import Lexicon
from espnet_ext.text.spelling import in_pieces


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

    def __init__(
        self,
        transcripts: list[list[str]],
        lexicon: Lexicon,
        config: LangConfig,
        units: Units | None = None,
    ) -> None:
        self.lexicon, self._config, self._transcripts = lexicon, config, transcripts
        counts = self._counts(transcripts)
        self.units = units or Units.tie(
            shortened(counts, 1), config.min_biphone_count, config.word_positions
        )
        self._phone_lm = PhoneLm(counts, config.phone_lm_extra_histories)
        self._topology = Topology(self.units)

    def also_allow(self, transcripts: Iterable[list[str]]) -> None:
        """Estimate the phone LM again with these too, as a numerator must lie within it."""
        counts = self._counts([*self._transcripts, *filter(self.can_say, transcripts)])
        self._phone_lm = PhoneLm(counts, self._config.phone_lm_extra_histories)

    def can_say(self, words: list[str]) -> bool:
        variants = (each for word in words for each in self.lexicon.pronounce(word))
        return all(map(self.units.names.issuperset, variants))

    def _counts(self, transcripts: list[list[str]]) -> Counts:
        positions = self._config.word_positions
        lattices = (phone_lattice(words, self.lexicon, positions) for words in transcripts)
        return expected_counts(lattices, self._config.phone_lm_order)

    def denominator(self) -> str:
        """In OpenFst's text form, like Kaldi's den.fst."""
        return self._topology.expand_fsa(self._phone_lm.fsa())

    def numerator(self, words: tuple[str, ...]) -> Graph:
        """The denominator's paths for `words`, so that the objective is at most 0."""
        lattice = phone_lattice(words, self.lexicon, self.units.word_positions)
        return Graph.from_text(self._topology.expand_fsa(self._phone_lm.restricted_to(lattice)))


def write_lang(
    data: Path,
    dump: Path,
    lexicon_file: Path | None,
    cleaner: Cleaner,
    config: LangConfig,
    output: Path,
    pseudo_labels: Path | None = None,
    units: Path | None = None,
) -> None:
    """Write units.json, den.fst.txt, and the numerators of train_sp and dev as archives.

    `pseudo_labels` are of the part `unlabelled`. They join the denominator, but change no unit.
    """
    lexicon = (Lexicon.read(lexicon_file) if lexicon_file else Lexicon()).sounding(cleaner.letters)

    def words_in(text: Path) -> dict[str, list[str]]:
        transcripts = read_transcripts(text)
        if cleaner.word_boundaries:
            return transcripts
        return {key: in_pieces(words, lexicon) for key, words in transcripts.items()}

    training = list(words_in(data / "train/text").values())
    require(any(training), f"{data / 'train/text'} has no words")
    if lexicon_file:
        lexicon.report_coverage((word for words in training for word in words), lexicon_file)
    if not cleaner.word_boundaries:
        config = replace(config, word_positions=False)
    compiler = GraphCompiler(training, lexicon, config, Units.read(units) if units else None)
    parts = {part: words_in(data / part / "text") for part in ("train_sp", "dev")}
    if pseudo_labels:
        parts["unlabelled"] = labels = words_in(pseudo_labels)
        # Like a transcript, a label counts once, however many perturbed copies it has.
        compiler.also_allow({original_id(key): words for key, words in labels.items()}.values())
    compiler.units.write(output / "units.json")
    den_text = compiler.denominator()
    write_lines(output / "den.fst.txt", den_text.splitlines())
    for part, transcripts in parts.items():
        numerators = _numerators(compiler, transcripts, dump / part)
        if not write_archive(output / part / "numerators.scp", numerators):
            raise InputError(f"no utterance of {data / part} can be aligned with its transcript")
    den = Graph.from_text(den_text)
    note(f"{den.num_pdfs} pdfs; denominator of {den.num_states} states, {len(den.pdf)} arcs")


def _numerators(
    compiler: GraphCompiler, transcripts: dict[str, list[str]], dump: Path
) -> Iterator[tuple[str, np.ndarray]]:
    shapes = read_table(dump / "speech_shape")
    step = subsampling(read_features(dump.parent))
    compile_once = lru_cache(maxsize=64)(compiler.numerator)  # perturbed copies are neighbours
    too_short = []
    for key, words in with_progress(transcripts.items(), len(transcripts)):
        if not compiler.can_say(words):
            continue  # a phone that training lacks; in dev, the utterance is still decoded
        variants = [compiler.lexicon.pronounce(word) for word in words]
        phones = max(sum(min(map(len, known)) for known in variants), 1)
        if phones > -(-int(shapes[key].split(",")[0]) // step):
            too_short.append(key)
        else:
            yield key, compile_once(tuple(words)).table
    if too_short:
        print("more phones than frames:", *too_short)
        warn(
            f"{len(too_short)} utterances of {dump.name} have more phones than frames "
            f"and are left out: {examples(too_short, 3)}"
        )
