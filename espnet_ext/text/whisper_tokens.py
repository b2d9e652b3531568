"""Whisper's own tokens. They are pieces of UTF-8, so they can write any script."""

import codecs
import itertools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import tokenizers

from espnet_ext.config import require
from espnet_ext.errors import InputError
from espnet_ext.files import read_json, read_text, write_json, write_lines
from espnet_ext.text.cleaner import Cleaner
from espnet_ext.text.letters import LetterSpeller, learn_letters
from espnet_ext.text.normalize import one_line
from espnet_ext.text.tokens import EOS, LETTERS_FILE, Tokenizer

VOCABULARY_FILE, _MARKS_FILE = "tokenizer.json", "marks.json"
_END_OF_TEXT = "<|endoftext|>"
# A token's name has a printable character for each byte, as in GPT-2.
_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
_BYTE_OF = {chr(byte): byte for byte in _PRINTABLE} | {
    chr(256 + place): byte for place, byte in enumerate(sorted({*range(256)} - {*_PRINTABLE}))
}


def is_whisper(model: Path) -> bool:
    return read_json(model / "config.json").get("model_type") == "whisper"


class WhisperTokenizer(Tokenizer):
    """The decoder writes text with case and punctuation. `cleaner` makes a transcript of that.

    Args:
        vocabulary: the text of a tokenizer.json.
        letters: the units of the CTC branch.
        marks: the spaces and punctuation of the training text. Any other counts as an unknown
            letter, so that CTC keeps the decoder from writing it.
    """

    def __init__(self, vocabulary: str, cleaner: Cleaner, letters: list[str], marks: str) -> None:
        self._marks = marks
        self._vocabulary, self._cleaner = vocabulary, cleaner
        self._encoder = tokenizers.Tokenizer.from_str(vocabulary)
        self._encoder.encode_special_tokens = True  # in a transcript, they are plain text
        numbers = self._encoder.get_vocab()
        ordinary = sorted(numbers, key=numbers.__getitem__)[: numbers[_END_OF_TEXT]]
        super().__init__([*ordinary, EOS])
        self.speller: LetterSpeller = LetterSpeller(self, letters)

    @classmethod
    def learn(cls, model: Path, cleaner: Cleaner, sentences: Iterable[str]) -> Self:
        """The tokens of the Whisper in the folder `model`, and the letters of `sentences`."""
        import transformers  # takes seconds

        own = transformers.WhisperTokenizer.from_pretrained(model, local_files_only=True)
        require(own.vocab_size > len(_BYTE_OF), f"{model} lacks Whisper's tokenizer")
        vocabulary = own.backend_tokenizer.to_str()
        characters = set(" ").union(*sentences)
        marks = "".join(sorted(x for x in characters if _is_mark(x, cleaner)))
        return cls(vocabulary, cleaner, learn_letters(map(cleaner.letters_of, characters)), marks)

    def encode(self, text: str) -> list[int]:
        # To Whisper, a word in capitals is rare, and takes several tokens.
        text = text.lower() if self._cleaner.case == "upper" else text
        return self._encoder.encode(text and f" {text}", add_special_tokens=False).ids

    def decode(self, ids: Sequence[int]) -> str:
        text = b"".join(map(self._bytes, ids)).decode(errors="ignore")
        return one_line(text.upper() if self._cleaner.case == "upper" else text)

    def ctc_units(self, ids: Sequence[int]) -> list[tuple[int, ...]]:
        return self.speller(ids)

    def as_transcript(self, text: str) -> str:
        return self._cleaner(text)

    def spell(self, unfinished: bytes, token: int) -> tuple[bytes, str]:
        decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        text = decoder.decode(unfinished + self._bytes(token))
        known = (
            x if x in self._marks or not _is_mark(x, self._cleaner) else "\ufffd" for x in text
        )
        return decoder.getstate()[0], self._cleaner.letters_of("".join(known))

    def words(self, ids: Sequence[int]) -> Iterator[tuple[str, int, int]]:
        starts = [n for n, token in enumerate(ids) if not n or self._bytes(token)[:1] <= b" "]
        for first, end in itertools.pairwise([*starts, len(ids)]):
            yield from ((word, first, end) for word in self.decode(ids[first:end]).split())

    def save(self, directory: Path) -> None:
        write_lines(directory / VOCABULARY_FILE, [self._vocabulary.strip()])
        self._cleaner.write(directory)
        write_json(directory / LETTERS_FILE, self.speller.letters)
        write_json(directory / _MARKS_FILE, self._marks)
        super().save(directory)

    @classmethod
    def load(cls, directory: Path) -> Self:
        vocabulary, cleaner = read_text(directory / VOCABULARY_FILE), Cleaner.read(directory)
        letters, marks = (read_json(directory / name) for name in (LETTERS_FILE, _MARKS_FILE))
        try:
            return cls(vocabulary, cleaner, letters, marks)
        except Exception as error:  # tokenizers raises nothing narrower
            raise InputError(f"{directory / VOCABULARY_FILE} is damaged: {error}") from None

    def __reduce__(self) -> tuple[Any, ...]:
        """For ESPnet's workers and a teacher's copy, as the speller's cache cannot be pickled."""
        return type(self), (self._vocabulary, self._cleaner, self.speller.letters, self._marks)

    def _bytes(self, token: int) -> bytes:
        name = self.tokens[token]
        return b"" if name == EOS else bytes(_BYTE_OF[character] for character in name)


def _is_mark(character: str, cleaner: Cleaner) -> bool:
    return not cleaner.letters_of(character).strip()
