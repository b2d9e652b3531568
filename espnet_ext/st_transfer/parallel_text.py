"""The sentence pairs that the recipe's own MT model learns from."""

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path

from espnet_ext.config import require
from espnet_ext.data.leaks import HeldOut, LeakLog
from espnet_ext.data.splits import stable_fraction
from espnet_ext.data.tables import write_table
from espnet_ext.files import raw_lines
from espnet_ext.progress import note
from espnet_ext.text.cleaner import Cleaner

MAX_LETTERS = 1000
_DEV_SHARE, _MAX_DEV_PAIRS = 0.05, 1000


def read_pairs(source: Path, target: Path) -> Iterator[tuple[str, str]]:
    """Two files whose lines belong together, as OPUS and Moses have them."""
    for pair in itertools.zip_longest(raw_lines(source), raw_lines(target)):
        if None in pair:
            require(
                not "".join(filter(None, pair)).strip(), f"{source} and {target} differ in lines"
            )
        else:
            yield pair


def write_parallel_text(
    pairs: Iterable[tuple[str, str]], source: Path, target: Path, output: Path, log: LeakLog
) -> None:
    """Write {train,dev}/{src_text,text}, in the form of the two split corpora's transcripts."""
    cleaners, held_out = (Cleaner.read(source), Cleaner.read(target)), HeldOut(target).sentences
    usable: dict[str, list[str]] = {}
    total = 0
    for total, pair in enumerate(pairs, 1):
        cleaned = [each.as_transcript(text) for each, text in zip(cleaners, pair, strict=True)]
        if all(cleaned) and max(map(len, cleaned)) <= MAX_LETTERS:
            usable[f"line{total:09}"] = cleaned
    route = f"sentence pairs for translating {source.name}"
    keys = log.filtered(route, usable, lambda key: usable[key][1] in held_out, str)
    kept = {key: usable[key] for key in keys}
    draws = {key: stable_fraction(pair[0]) for key, pair in kept.items()}
    require(len(set(draws.values())) > 1, "the parallel text has under two usable sentences")
    limit = sorted(draws.values())[min(int(_DEV_SHARE * len(kept)), _MAX_DEV_PAIRS)]
    for part in ("train", "dev"):
        own = [key for key in kept if (draws[key] <= limit) == (part == "dev")]
        for side, name in enumerate(("src_text", "text")):
            write_table(output / part / name, {key: kept[key][side] for key in own})
    note(
        f"{len(kept)} of {total} sentence pairs are used; {total - len(usable)} are empty, "
        f"have digits or are over {MAX_LETTERS} letters"
    )
