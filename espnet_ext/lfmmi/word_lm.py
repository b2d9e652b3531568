"""The word LM of a corpus: estimated from its training text, or the user's own."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from espnet_ext.config import require
from espnet_ext.data.tables import read_transcripts
from espnet_ext.errors import InputError
from espnet_ext.files import write_lines
from espnet_ext.text.lexicon import Lexicon
from espnet_ext.text.ngram import arpa_words, checked_arpa, kneser_ney_arpa

_MIN_COVERAGE = 0.1


@dataclass(frozen=True)
class WordLmConfig:
    order: int = 3

    def __post_init__(self) -> None:
        require(1 <= self.order <= 6, "order must be from 1 to 6")


def estimate_word_lm(
    texts: Sequence[Path], lexicon: Lexicon, config: WordLmConfig, output: Path
) -> None:
    """The vocabulary is the words of the Kaldi `texts` and of the lexicon."""
    sentences = [words for text in texts for words in read_transcripts(text).values()]
    spoken = {word for words in sentences for word in words}
    write_lines(output, kneser_ney_arpa(sentences, config.order, _unspoken(lexicon, spoken)))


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
