"""Writing ELAN's .eaf files."""

import mimetypes
import os
import re
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from espnet_ext.data.drafts.draft import Draft
from espnet_ext.data.drafts.tracks import Track, tracks_of
from espnet_ext.data.file_names import printable
from espnet_ext.data.time_marks import milliseconds

if TYPE_CHECKING:
    from pympi import Eaf

_PARENTS = {"utterances": None, "words": "utterances", "doubtful": "words", "phones": "words"}


def write_eaf(path: Path, draft: Draft, media: Path) -> None:
    eaf = _empty_document()
    _link(eaf, media, path.parent)
    for track in tracks_of(draft):
        _add_tiers(eaf, track)
    eaf.properties = [("lastUsedAnnotationId", eaf.maxaid)]
    eaf.to_file(path)


def _empty_document() -> Eaf:
    from pympi import Eaf

    eaf = Eaf(author="espnet_ext")
    # pympi's own date is invalid in time zones such as India's.
    eaf.adocument["DATE"] = datetime.now().astimezone().isoformat(timespec="seconds")
    eaf.header = {"MEDIA_FILE": "", "TIME_UNITS": "milliseconds"}
    eaf.remove_tier("default")
    eaf.remove_linguistic_type("default-lt")
    eaf.add_linguistic_type("utterances")
    eaf.add_linguistic_type("words", "Included_In")  # a subdivision would allow no gaps
    eaf.add_linguistic_type("phones", "Included_In")
    eaf.add_linguistic_type("doubtful", "Included_In")  # pympi cannot read an association here
    return eaf


def _link(eaf: Eaf, media: Path, folder: Path) -> None:
    """ELAN tries the relative path when both have moved. It writes paths without URL escapes."""
    media = media.parent.resolve() / media.name
    relative = os.path.relpath(media, folder.resolve())
    urls = f"file://{media}", relative if relative.startswith("../") else f"./{relative}"
    eaf.add_linked_file(*map(_as_xml_text, urls), mimetype=_mime_type(media))


def _mime_type(media: Path) -> str:
    """By the names that ELAN uses."""
    if media.suffix.lower() == ".wav":
        return "audio/x-wav"
    guessed = mimetypes.guess_file_type(media)[0] or ""
    return guessed if guessed.startswith("video/") else "audio/*"


def _as_xml_text(url: str) -> str:
    return re.sub(r"[\x00-\x1f]", lambda match: quote(match[0]), printable(url))


def _add_tiers(eaf: Eaf, track: Track) -> None:
    tiers = track.tiers()
    for kind, parent_kind in _PARENTS.items():
        if kind == "phones" and not track.phones:
            continue
        name, parent = track.tier_name(kind), parent_kind and track.tier_name(parent_kind)
        eaf.add_tier(name, kind, parent=parent, part=track.speaker)
        for label, start, end, _ in tiers[kind]:
            eaf.add_annotation(name, milliseconds(start), milliseconds(end), label)
