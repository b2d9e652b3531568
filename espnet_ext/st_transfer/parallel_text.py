"""The sentence pairs that the recipe's own MT model learns from."""

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path

from espnet_ext.config import require
from espnet_ext.data.leaks import HeldOutSentences
from espnet_ext.data.splits import stable_fraction
from espnet_ext.data.tables import read_table, write_table
from espnet_ext.files import raw_lines
from espnet_ext.progress import note, warn
from espnet_ext.text.style import Style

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
    pairs: Iterable[tuple[str, str]], source: Path, target: Path, output: Path
) -> None:
    """Write {train,dev}/{src_text,text}, in the style of the two prepared corpora."""
    styles = [Style(read_table(data / "train/text").values()) for data in (source, target)]
    held_out = HeldOutSentences.of(target)
    kept: dict[str, list[str]] = {}
    total = leaks = 0
    for total, pair in enumerate(pairs, 1):
        styled = [style(text) for style, text in zip(styles, pair, strict=True)]
        if all(styled) and max(map(len, styled)) <= MAX_LETTERS:
            if styled[1] in held_out:
                leaks += 1
            else:
                kept[f"line{total:09}"] = styled
    if leaks:
        warn(f"{leaks} sentence pairs hold dev or test sentences of the target, and are left out")
    draws = {key: stable_fraction(pair[0]) for key, pair in kept.items()}
    require(len(set(draws.values())) > 1, "the parallel text has under two usable sentences")
    limit = sorted(draws.values())[min(int(_DEV_SHARE * len(kept)), _MAX_DEV_PAIRS)]
    for part in ("train", "dev"):
        keys = [key for key in kept if (draws[key] <= limit) == (part == "dev")]
        for side, name in enumerate(("src_text", "text")):
            write_table(output / part / name, {key: kept[key][side] for key in keys})
    note(
        f"{len(kept)} of {total} sentence pairs are used; {total - leaks - len(kept)} are empty, "
        f"have digits or are over {MAX_LETTERS} letters"
    )
