"""Any word in the units of a model."""

import unicodedata
from collections.abc import Callable, Collection, Sequence
from functools import cached_property

from espnet_ext.lfmmi.transcripts import SILENCE
from espnet_ext.text.letter_to_sound import LetterToSound
from espnet_ext.text.lexicon import Lexicon, Pronunciation
from espnet_ext.text.similar_phones import nearest_phone
from espnet_ext.text.spelling import JOINER, TAG


class Pronouncer:
    """`known` are the model's phones. `spell` gives those of a word, if its tokenizer does that."""

    def __init__(
        self,
        known: Collection[str],
        lexicon: Lexicon,
        spell: Callable[[str], Pronunciation] | None = None,
    ) -> None:
        self.lexicon, self._known, self._spell = lexicon, frozenset(known), spell
        self._found: dict[str, list[Pronunciation]] = {}

    def __call__(self, word: str) -> list[Pronunciation]:
        """Empty if nothing shows how it sounds, as for a number in digits."""
        word = word.removeprefix(JOINER)
        if word not in self._found:
            self._found[word] = [phones for phones in self._variants(word) if phones]
        return self._found[word]

    def as_text(self, phones: Sequence[str]) -> str:
        """Letters as they are. Phones as a word of the lexicon, or else between slashes."""
        if self.lexicon.spelling_only:
            return unicodedata.normalize("NFC", "".join(phones).replace("▁", " ")).strip()
        return self._words.get(tuple(phones)) or f"/{' '.join(phones)}/"

    def _variants(self, word: str) -> list[Pronunciation]:
        is_listed = word in self.lexicon
        written = (
            [self._spell(word)] if self._spell and not is_listed else self.lexicon.pronounce(word)
        )
        is_plain = not (TAG.fullmatch(word) or any(map(str.isdigit, word)))
        has_rules = is_plain and not is_listed and not self.lexicon.spelling_only
        if has_rules and (guess := self._letter_to_sound(word)):
            written = [guess]
        if exact := list(filter(self._known.issuperset, written)):
            return exact
        return list(map(self._nearest, written)) if is_plain or is_listed else []

    def _nearest(self, phones: Pronunciation) -> Pronunciation:
        """A phone without a near one is left out."""
        spoken = [each for each in self._known if each != SILENCE and not TAG.fullmatch(each)]
        found = (x if x in self._known else nearest_phone(x, spoken) for x in phones)
        return tuple(filter(None, found))

    @cached_property
    def _letter_to_sound(self) -> LetterToSound:
        return LetterToSound(self.lexicon)

    @cached_property
    def _words(self) -> dict[Pronunciation, str]:
        """Of words that sound alike, the shortest."""
        entries = sorted(self.lexicon.entries.items(), key=lambda entry: -len(entry[0]))
        return {phones: word for word, known in entries for phones in known}
