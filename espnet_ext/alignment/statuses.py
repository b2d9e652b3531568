"""Which words of a passage were read, misread or left out, from what was said."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from espnet_ext.alignment.heard_stretch import Said
from espnet_ext.alignment.passage import PassageWord
from espnet_ext.alignment.results import ReadWord
from espnet_ext.data.time_marks import word_of
from espnet_ext.text.lexicon import Pronunciation


def read_words(
    passage: Sequence[PassageWord],
    said: Sequence[Said],
    as_text: Callable[[Pronunciation], str],
    most_misfit: float,
) -> list[ReadWord]:
    """A word's first right reading counts, so a reader who corrects a slip loses only time."""

    def is_right(each: Said) -> bool:
        return each.misfit is not None and each.misfit <= most_misfit

    counted: dict[int, Said] = {}
    for each in said:
        if each.word is not None:
            first = counted.setdefault(each.word, each)
            counted[each.word] = each if is_right(each) and not is_right(first) else first

    extras: dict[int, list[ReadWord]] = defaultdict(list)  # by the word that they come before
    place = 0
    for each in said:
        if each.word is not None and counted[each.word] is each:
            place = max(place, each.word + 1)
        elif each.word is None or each.misfit is None:
            extras[place].append(_timed(ReadWord(as_text(each.heard), "inserted"), each))
        else:
            extras[place].append(_timed(ReadWord(passage[each.word].label, "repeated"), each))

    words = []
    for index, (label, written, _, continues) in enumerate(passage):
        word = ReadWord(label, "skipped" if index < place else "not_reached", written)
        word.continues = continues
        if own := counted.get(index):
            word.status = "correct" if is_right(own) else "misread"
            word.heard = None if is_right(own) else as_text(own.heard)
            word = _timed(word, own)
        words += [*extras[index], word]
    return words + extras[len(passage)]


def _timed(word: ReadWord, said: Said) -> ReadWord:
    word.span, word.phones = word_of(word.word, said.phones), said.phones
    return word
