"""IARPA Babel's telephone conversations in Vietnamese (package 107) and Haitian (201)."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lhotse.recipes.babel import prepare_single_babel_language

from espnet_ext.config import require
from espnet_ext.data.manifests import through_soundfile, write_manifests
from espnet_ext.data.utterance import Source, Utterance
from espnet_ext.text.cleaner import spoken_form

_LANGUAGES = {"107": "vi", "201": "ht"}
_PARTS = {"training": "train", "dev": "test"}  # eval has no public transcripts


def prepare(corpus_dir: Path, manifests: Path) -> None:
    packages = {
        language: file.parents[3]
        for code, language in _LANGUAGES.items()
        for file in corpus_dir.glob(f"**/conversational/training/transcription/BABEL_*_{code}_*")
    }
    require(bool(packages), f"{corpus_dir} holds neither Babel's package 107 nor 201")
    for language, folder in packages.items():
        with through_soundfile():
            lhotse = prepare_single_babel_language(folder, no_eval_ok=True)
        utterances = [x for name, part in _PARTS.items() for x in _utterances(lhotse[name], part)]
        write_manifests(manifests / f"babel_{language}", Source(utterances))


def _utterances(lhotse: dict[str, Any], part: str) -> Iterator[Utterance]:
    """Segments without a word are left out. Noises and unclear words are no part of the text."""
    paths = {recording.id: recording.sources[0].source for recording in lhotse["recordings"]}
    for each in lhotse["supervisions"]:
        if text := spoken_form(each.text):
            place = paths[each.recording_id], each.start, each.end
            yield Utterance(
                each.id, *place, text, each.speaker, part=part, recording=each.recording_id
            )
