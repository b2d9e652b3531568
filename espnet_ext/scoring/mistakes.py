"""What a system got wrong: its commonest confusions and its worst utterances."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from espnet_ext.data.tables import read_transcripts
from espnet_ext.scoring.error_rates import aligned_chunks


class Stretch(NamedTuple):
    kind: str  # equal, substitute, delete or insert
    said: str
    heard: str


class Mistakes(NamedTuple):
    confusions: list[tuple[Stretch, int]]
    worst: dict[str, list[Stretch]]  # by id


def find_mistakes(
    ref: Path, hyp: Path, by_character: bool, confusions: int, worst: int
) -> Mistakes:
    references, hypotheses = read_transcripts(ref), read_transcripts(hyp)
    sides = [[table.get(key, []) for key in references] for table in (references, hypotheses)]
    if by_character:
        sides = [[list("".join(words)) for words in side] for side in sides]
    aligned = {}
    for key, said, heard, chunks in zip(references, *sides, aligned_chunks(*sides), strict=True):
        aligned[key] = [
            Stretch(
                chunk.type,
                said[chunk.ref_start_idx + n] if chunk.type != "insert" else "",
                heard[chunk.hyp_start_idx + n] if chunk.type != "delete" else "",
            )
            for chunk in chunks
            for n in range(
                max(
                    chunk.ref_end_idx - chunk.ref_start_idx, chunk.hyp_end_idx - chunk.hyp_start_idx
                )
            )
        ]
    wrong = {key: [each for each in own if each.kind != "equal"] for key, own in aligned.items()}
    # The 3 keeps one-word utterances from filling the list.
    ranked = sorted(
        filter(wrong.get, wrong), key=lambda key: -len(wrong[key]) / (len(aligned[key]) + 3)
    )
    counts = Counter(each for own in wrong.values() for each in own)
    return Mistakes(counts.most_common(confusions), {key: aligned[key] for key in ranked[:worst]})
