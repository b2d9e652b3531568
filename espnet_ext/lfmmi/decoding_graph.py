"""The decoding graph: topology, lexicon and word LM, composed."""

import math
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import kaldifst
import kaldilm
from kaldifst import StdVectorFst as Fst

from espnet_ext.config import require
from espnet_ext.errors import InputError, examples
from espnet_ext.files import replacing, write_lines
from espnet_ext.lfmmi.topology import Topology, compile_fst
from espnet_ext.lfmmi.transcripts import (
    EDGE_SILENCE,
    INNER_SILENCE,
    SILENCE,
    Phone,
    with_positions,
)
from espnet_ext.lfmmi.units import Units
from espnet_ext.progress import note
from espnet_ext.text.lexicon import Lexicon
from espnet_ext.text.ngram import BEGIN, END, arpa_words
from espnet_ext.text.spelling import JOINER

_NOT_WORDS = {"<unk>", "!sil", "<sil>"}
Entry = tuple[int, list[int], float]  # a word's label, its phones' labels, and a cost


def write_decoding_graph(units: Units, lexicon: Lexicon, arpa: Path, output: Path) -> None:
    """Write HCLG.fst, from pdf + 1 to words, with its words.txt, lexicon.txt and units.json."""
    lexicon = lexicon.sounding(units.letters)
    if lexicon.entries:
        lexicon.write(output / "lexicon.txt")
    units.write(output / "units.json")
    variants = {
        word: [each for each in lexicon.pronounce(word) if units.names.issuperset(each)]
        for word in arpa_words(arpa)
        if word.lower() not in _NOT_WORDS
    }
    words = [word for word, known in variants.items() if known]
    if not words:
        raise InputError(f"no word of {arpa} can be pronounced with the training set's phones")
    require(
        not (units.word_positions and any(word[0] == JOINER for word in words)),
        "spell_rare_words needs word_positions: false",
    )
    if left_out := [word for word, known in variants.items() if not known]:
        note(f"{len(left_out)} LM words have phones that are not in training: {examples(left_out)}")
    symbols = ["<eps>", *words, "#0", BEGIN, END]
    write_lines(output / "words.txt", (f"{word} {label}" for label, word in enumerate(symbols)))
    entries = [
        (
            label,
            [units.labels[phone] for phone in with_positions(each, units.word_positions)],
            math.log(len(variants[word])),
        )
        for label, word in enumerate(words, 1)
        for each in variants[word]
    ]
    backoff = len(units.labels) + 1
    entries, last_mark = _disambiguated(entries, units.labels[Phone(SILENCE)], backoff + 1)
    rows = _lexicon_rows(entries, units.labels[Phone(SILENCE)], backoff, len(words) + 1)
    lexicon_fst = compile_fst(rows)
    kaldifst.arcsort(lexicon_fst, "olabel")
    words_fst = Fst(kaldifst.compose(lexicon_fst, _grammar(arpa, output / "words.txt")))
    kaldifst.determinize_star(words_fst, use_log=True)
    kaldifst.minimize_encoded(words_fst)
    graph = Topology(units, last_mark - backoff + 1).expand(words_fst)
    with replacing(output / "HCLG.fst") as partial:
        if not graph.write(str(partial)):
            raise OSError(f"cannot write {output / 'HCLG.fst'}")


def _grammar(arpa: Path, symbols: Path) -> Fst:
    """Back-off arcs read #0 and write nothing."""
    with tempfile.NamedTemporaryFile(dir=symbols.parent) as binary:
        kaldilm.arpa2fst(
            str(arpa), binary.name, disambig_symbol="#0", read_symbol_table=str(symbols)
        )
        return Fst.read(binary.name)


def _disambiguated(entries: list[Entry], silence: int, first_mark: int) -> tuple[list[Entry], int]:
    """End homophones and prefixes with marks of their own, so that the graph determinises.

    `first_mark` itself is left for optional silence. Also returns the last mark used.
    """
    uses = Counter([(silence,), *(tuple(phones) for _, phones, _ in entries)])
    prefixes = {phones[:end] for phones in uses for end in range(1, len(phones))}
    marks: Counter[tuple[int, ...]] = Counter()
    marked = []
    for word, phones, cost in entries:
        key = tuple(phones)
        marks[key] += uses[key] > 1 or key in prefixes
        marked.append((word, [*phones, first_mark + marks[key]] if marks[key] else phones, cost))
    return marked, first_mark + max(marks.values())


def _lexicon_rows(
    entries: list[Entry], silence: int, backoff: int, word_backoff: int
) -> Iterator[tuple[float, ...]]:
    start, between, after_word, in_silence = range(4)
    for state, probability in ((start, EDGE_SILENCE), (after_word, INNER_SILENCE)):
        yield state, between, 0, 0, -math.log(1 - probability)
        yield state, in_silence, silence, 0, -math.log(probability)
    yield in_silence, between, backoff + 1, 0, 0
    yield between, between, backoff, word_backoff, 0
    yield between, 0
    fresh = in_silence
    for word, phones, cost in entries:
        path = [between, *range(fresh + 1, fresh + len(phones)), after_word]
        fresh += len(phones) - 1
        for index, phone in enumerate(phones):
            yield path[index], path[index + 1], phone, *((0, 0) if index else (word, cost))
