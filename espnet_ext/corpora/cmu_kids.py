"""CMU Kids (LDC97S63): sentences read by American children of six to eleven."""

import re
from pathlib import Path

from lhotse.recipes import prepare_cmu_kids

from espnet_ext.corpora.download import find_inside
from espnet_ext.data.manifests import through_soundfile, whole_file_cut, write_parts
from espnet_ext.text.cleaner import spoken_form

_NOT_WORDS = re.compile(r"\[.*?\]|/.*?/")  # noise tags, and misreadings written as phones


def prepare(corpus_dir: Path, manifests: Path) -> None:
    parent = corpus_dir.parent if corpus_dir.name == "cmu_kids" else corpus_dir
    root = find_inside(parent, "cmu_kids/tables/transcrp.tbl", "CMU Kids")
    with through_soundfile():
        lhotse = prepare_cmu_kids(root)["all"]
    recordings = {recording.id: recording for recording in lhotse["recordings"]}
    cuts = [
        whole_file_cut(
            label.id,
            Path(recordings[label.recording_id].sources[0].source),
            # Lhotse's text is the prompt, which many of the children did not read as written.
            text=spoken_form(_NOT_WORDS.sub(" ", label.spoken_transcript)),
            speaker=label.speaker,
            custom={"age": label.speaker_age} if label.speaker_age else None,
        )
        for label in lhotse["supervisions"]
    ]
    write_parts(manifests / "cmu_kids", {"train": cuts})
