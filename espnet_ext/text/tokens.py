"""Characters or sentencepiece pieces, numbered as ESPnet numbers them."""

import io
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import sentencepiece

from espnet_ext.config import require
from espnet_ext.files import read_json, replacing, write_json

if TYPE_CHECKING:
    from espnet_ext.text.letters import LetterSpeller

BLANK, UNKNOWN, SPACE, EOS = "<blank>", "<unk>", "<space>", "<sos/eos>"
TOKENS_FILE, PIECES_FILE = "tokens.json", "bpe.model"
LETTERS_FILE = "letters.json"  # beside Whisper's tokens


class Tokenizer:
    """`pieces` is a serialised sentencepiece model. Without one, the tokens are characters."""

    speller: LetterSpeller | None = None  # where the CTC branch has units of its own

    def __init__(self, tokens: list[str], pieces: bytes | None = None) -> None:
        self.tokens, self.pieces = tokens, pieces
        self._ids = {token: index for index, token in enumerate(tokens)}
        self._model = sentencepiece.SentencePieceProcessor(model_proto=pieces) if pieces else None

    def encode(self, text: str) -> list[int]:
        tokens = self._model.encode(text, out_type=str) if self._model else _characters(text)
        return [self._ids.get(token, self._ids[UNKNOWN]) for token in tokens]

    def decode(self, ids: Sequence[int]) -> str:
        tokens = [self.tokens[index] for index in ids if self.tokens[index] != BLANK]
        if self._model and tokens:
            return " ".join(self._model.decode_pieces(tokens).split())
        return " ".join("".join(" " if token == SPACE else token for token in tokens).split())

    def ctc_units(self, ids: Sequence[int]) -> list[tuple[int, ...]]:
        """What the CTC branch emits for each token."""
        return [(token,) for token in ids]

    def as_transcript(self, text: str) -> str:
        """What `decode` gives, in the form that is scored."""
        return text

    def spell(self, unfinished: bytes, token: int) -> tuple[bytes, str]:
        """The letters and spaces that a token adds. A token may leave a character `unfinished`."""
        return b"", " " if self.tokens[token] == SPACE else self.tokens[token].replace("▁", " ")

    def words(self, ids: Sequence[int]) -> Iterator[tuple[str, int, int]]:
        """The words of `decode(ids)`, each with the start and end of its tokens in `ids`."""
        names = [self.tokens[index] for index in ids]
        starts = [n for n, name in enumerate(names) if not n or name == SPACE or name[0] == "▁"]
        for first, end in itertools.pairwise([*starts, len(ids)]):
            first += names[first] == SPACE
            yield from ((word, first, end) for word in self.decode(ids[first:end]).split())

    def save(self, directory: Path) -> None:
        if self.pieces:
            with replacing(directory / PIECES_FILE) as partial:
                partial.write_bytes(self.pieces)
        write_json(directory / TOKENS_FILE, self.tokens)

    @classmethod
    def load(cls, directory: Path) -> Tokenizer:
        if (directory / LETTERS_FILE).exists():
            from espnet_ext.text.whisper_tokens import WhisperTokenizer  # which derives from this

            return WhisperTokenizer.load(directory)
        file = directory / PIECES_FILE
        return cls(read_json(directory / TOKENS_FILE), file.read_bytes() if file.exists() else None)


def _characters(text: str) -> list[str]:
    return [SPACE if character == " " else character for character in text]


@dataclass(frozen=True)
class TokenConfig:
    """`size` is a ceiling on the number of sentencepiece's pieces."""

    token_type: Literal["char", "bpe"] = "char"
    size: int = 300

    def learn(self, sentences: Sequence[str]) -> Tokenizer:
        characters = sorted({token for text in sentences for token in _characters(text)})
        require(bool(characters), "the training transcripts are all empty")
        if self.token_type == "char":
            return Tokenizer([BLANK, UNKNOWN, *characters, EOS])
        smallest = len({*characters, SPACE, UNKNOWN})
        require(self.size >= smallest, f"size must be at least {smallest} for this text's letters")
        file = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(sentences),
            model_writer=file,
            vocab_size=self.size,
            hard_vocab_limit=False,
            character_coverage=1.0,
            normalization_rule_name="identity",  # what is recognised must match the references
            max_sentence_length=1 << 16,
            bos_id=-1,
            eos_id=-1,
            minloglevel=2,
            num_threads=1,
        )
        model = sentencepiece.SentencePieceProcessor(model_proto=file.getvalue())
        return Tokenizer([BLANK, *model.id_to_piece(list(range(len(model)))), EOS], file.getvalue())
