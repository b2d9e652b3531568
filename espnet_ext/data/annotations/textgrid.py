"""Praat's TextGrid files, through praatio."""

import codecs
from pathlib import Path
from typing import Any

from praatio.utilities.constants import INTERVAL_TIER
from praatio.utilities.textgrid_io import parseTextgridStr

from espnet_ext.config import require
from espnet_ext.data.annotations.document import Document, Stretch, Tier
from espnet_ext.files import read_text


def read(path: Path) -> Document:
    content = path.read_bytes()
    require(not content.startswith(b"ooBinaryFile"), "in Praat, save it as a text file")
    is_utf16 = content.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE))
    text = path.read_text("utf-16") if is_utf16 else read_text(path)
    # praatio's own opener loses the last interval of a file that does not end in a newline.
    grid = parseTextgridStr(text.strip() + "\n", includeEmptyIntervals=True)
    return Document([_tier(each) for each in grid["tiers"] if each["class"] == INTERVAL_TIER])


def _tier(parsed: dict[str, Any]) -> Tier:
    """An empty interval is a pause."""
    intervals = [Stretch(float(start), float(end), text) for start, end, text in parsed["entries"]]
    tier = Tier(parsed["name"], [each for each in intervals if each.text])
    if intervals and intervals[-1].end < parsed["xmax"] - 0.001:
        tier.notes.append(f"its intervals stop at {intervals[-1].end:g} s; the file may be cut off")
    return tier
