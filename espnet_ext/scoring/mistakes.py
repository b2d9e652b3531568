"""What a system got wrong: its commonest confusions and its worst utterances."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from espnet_ext.data.tables import read_transcripts
from espnet_ext.scoring.error_rates import aligned_chunks
from espnet_ext.text.scripts import lacks_word_boundaries

_CONFUSIONS, _WORST_UTTERANCES = 12, 8


class Stretch(NamedTuple):
    kind: str  # equal, substitute, delete or insert
    said: str
    heard: str


class Mistakes(NamedTuple):
    confusions: list[tuple[Stretch, int]]
    worst: dict[str, list[Stretch]]  # by id


def find_mistakes(ref: Path, hyp: Path, metric: str) -> Mistakes:
    """Errors are counted in the metric's unit. Utterances are shown in words, if they have any."""
    references, hypotheses = read_transcripts(ref), read_transcripts(hyp)

    def aligned(keys: list[str], tokens: Callable[[list[str]], list[str]]) -> dict[str, list]:
        said, heard = (
            [tokens(table.get(key, [])) for key in keys] for table in (references, hypotheses)
        )
        chunks = aligned_chunks(said, heard) if keys else []
        return {key: list(_stretches(*own)) for key, *own in zip(keys, said, heard, chunks)}

    counted = aligned(list(references), list if metric == "wer" else _characters)
    wrong = {key: [each for each in own if each.kind != "equal"] for key, own in counted.items()}
    # The 3 keeps one-word utterances from filling the list.
    ranked = sorted(
        filter(wrong.get, wrong), key=lambda key: -len(wrong[key]) / (len(counted[key]) + 3)
    )
    is_unspaced = lacks_word_boundaries([" ".join(words) for words in references.values()])
    worst = aligned(ranked[:_WORST_UTTERANCES], _characters if is_unspaced else list)
    counts = Counter(each for own in wrong.values() for each in own)
    return Mistakes(counts.most_common(_CONFUSIONS), worst)


def _characters(words: list[str]) -> list[str]:
    """A space counts as a character, as in the CER, and is made visible."""
    return list("␣".join(words))


def _stretches(said: list[str], heard: list[str], chunks: list[Any]) -> Iterator[Stretch]:
    for chunk in chunks:
        said_here = said[chunk.ref_start_idx : chunk.ref_end_idx]
        heard_here = heard[chunk.hyp_start_idx : chunk.hyp_end_idx]
        for pair in zip_longest(said_here, heard_here, fillvalue=""):
            yield Stretch(chunk.type, *pair)
