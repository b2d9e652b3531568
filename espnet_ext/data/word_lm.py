"""The word LM of a corpus: estimated from its training text, or the user's own."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from espnet_ext.config import require
from espnet_ext.data.leaks import HeldOutSentences
from espnet_ext.data.tables import read_table, read_transcripts
from espnet_ext.errors import InputError
from espnet_ext.files import read_lines, write_lines
from espnet_ext.progress import note
from espnet_ext.text.lexicon import Lexicon
from espnet_ext.text.ngram import arpa_words, checked_arpa, kneser_ney_arpa
from espnet_ext.text.spelling import with_spelt_copies
from espnet_ext.text.style import Style

_MIN_COVERAGE = 0.1


@dataclass(frozen=True)
class WordLmConfig:
    """`spell_rare_words`: words of up to so many uses also teach the LM to spell new ones."""

    order: int = 3
    spell_rare_words: int = 0

    def __post_init__(self) -> None:
        require(1 <= self.order <= 6, "order must be from 1 to 6")
        require(self.spell_rare_words >= 0, "spell_rare_words cannot be negative")


def estimate_word_lm(
    texts: Sequence[Path],
    lexicon: Lexicon,
    config: WordLmConfig,
    output: Path,
    more: Iterable[list[str]] = (),
) -> None:
    """The vocabulary is the words of the Kaldi `texts`, of `more` and of the lexicon."""
    sentences = [words for text in texts for words in read_transcripts(text).values()]
    sentences += more
    unspoken = _unspoken(lexicon, {word for words in sentences for word in words})
    if config.spell_rare_words and lexicon.entries:
        note("no new word will be spelt, as the units are the lexicon's phones")
    spelt = with_spelt_copies(sentences, 0 if lexicon.entries else config.spell_rare_words)
    write_lines(output, kneser_ney_arpa(spelt, config.order, unspoken))


def extra_sentences(file: Path, data: Path) -> Iterator[list[str]]:
    """Lines of prose in the form of the transcripts in `data`, less its dev and test sentences."""
    style, held_out = Style(read_table(data / "train/text").values()), HeldOutSentences.of(data)
    fates: Counter[str] = Counter()
    for _, line in read_lines(file):
        text = style(line)
        fate = "unusable" if not text else "held out" if text in held_out else "used"
        fates[fate] += 1
        if fate == "used":
            yield text.split()
    summary = (
        f"{fates['held out']} are dev or test sentences, {fates['unusable']} have digits or no word"
    )
    require(fates["used"] > 0, f"no line of {file} can be used: {summary}")
    note(f"{fates['used']} lines of {file.name} are used; {summary}")


def _unspoken(lexicon: Lexicon, spoken: set[str]) -> list[str]:
    """The lexicon's other words, in the letter case of the transcripts."""
    text = " ".join(word for word in spoken if word[0] not in "<[")
    recase = str.upper if text.isupper() else str.lower if text.islower() else str
    known = {word.casefold() for word in spoken}
    return [recase(word) for word in lexicon.entries if word.casefold() not in known]


def import_word_lm(arpa: Path, text: Path, output: Path) -> None:
    write_lines(output, checked_arpa(arpa))
    vocabulary = set(arpa_words(output))
    words = [word for sentence in read_transcripts(text).values() for word in sentence]
    coverage = sum(word in vocabulary for word in words) / len(words)
    if coverage < _MIN_COVERAGE:
        raise InputError(
            f"{arpa} knows only {coverage:.1%} of the words in {text}. "
            "Are the language and the letter case the same?"
        )
