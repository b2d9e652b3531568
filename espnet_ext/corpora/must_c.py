"""MuST-C (Di Gangi et al., 2019): English TED talks with their translations."""

import re
from collections import Counter
from pathlib import Path

from lhotse.recipes.must_c import prepare_must_c
from lhotse.serialization import load_yaml

from espnet_ext.config import require
from espnet_ext.data.manifests import through_soundfile, write_manifests
from espnet_ext.data.tables import write_table
from espnet_ext.data.utterance import Source, Utterance
from espnet_ext.files import raw_lines
from espnet_ext.text.cleaner import spoken_form

_PARTS = {"train": "train", "dev": "dev", "tst-COMMON": "test"}
_NOT_SAID = re.compile(r"\(.*?\)|^\s*[A-Z]{2,3}:")  # (Applause), and a speaker's initials


def prepare(corpus_dir: Path, manifests: Path) -> None:
    pairs = [
        x for x in (corpus_dir, *sorted(corpus_dir.glob("*"))) if re.fullmatch("en-..", x.name)
    ]
    pairs = [pair for pair in pairs if (pair / "data").is_dir()]
    require(bool(pairs), f"{corpus_dir} holds no folder such as en-nl/data")
    for pair in pairs:
        language, source, translations = pair.name[3:], Source(), {}
        with through_soundfile():
            lhotse = prepare_must_c(pair.parent, None, language)
        for name, part in _PARTS.items():
            transcripts = _transcripts(pair / "data" / name / "txt", name)
            paths = {each.id: each.sources[0].source for each in lhotse[name]["recordings"]}
            for each in lhotse[name]["supervisions"]:
                translations[each.id] = _NOT_SAID.sub(" ", each.text or "").strip()
                if text := spoken_form(_NOT_SAID.sub(" ", transcripts[each.id])):
                    place = paths[each.recording_id], each.start, each.end
                    labels = {"part": part, "recording": each.recording_id}
                    source.utterances += [Utterance(each.id, *place, text, each.speaker, **labels)]
        write_manifests(manifests / f"must_c_{language}", source)
        write_table(manifests / f"must_c_{language}/translations.{language}", translations)


def _transcripts(folder: Path, name: str) -> dict[str, str]:
    """The transcripts by Lhotse's ids, as Lhotse itself reads only the translations."""
    counts: Counter[str] = Counter()
    transcripts = {}
    for segment, line in zip(
        load_yaml(folder / f"{name}.yaml"), raw_lines(folder / f"{name}.en"), strict=True
    ):
        talk = Path(segment["wav"]).stem
        transcripts[f"{talk}-seg-{counts[talk]}"] = line
        counts[talk] += 1
    return transcripts
