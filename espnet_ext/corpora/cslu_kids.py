"""CSLU Kids (LDC2007S18): prompted and spontaneous speech, kindergarten to grade 10."""

from pathlib import Path

from lhotse import SupervisionSegment
from lhotse.recipes import prepare_cslu_kids

from espnet_ext.corpora.download import find_inside
from espnet_ext.data.manifests import whole_file_cut, write_parts
from espnet_ext.data.tables import read_table
from espnet_ext.progress import note
from espnet_ext.text.cleaner import spoken_form

_SAYS_ONLY_THE_PROMPT = (1, 4)  # verification labels "good" and "puff"
_KINDERGARTEN_AGE = 5


def prepare(corpus_dir: Path, manifests: Path) -> None:
    root = find_inside(corpus_dir, "docs/all.map", "CSLU Kids")
    lhotse = prepare_cslu_kids(root)["all"]
    paths = {each.id: Path(each.sources[0].source) for each in lhotse["recordings"]}
    prompts = {key.lower(): text for key, text in read_table(root / "docs" / "all.map").items()}
    cuts = [
        whole_file_cut(
            label.id,
            paths[label.id],
            text=spoken_form(text),
            speaker=label.speaker,
            custom={"age": _KINDERGARTEN_AGE + int(paths[label.id].parents[2].name)},
        )
        for label in lhotse["supervisions"]
        if (text := _text(label, prompts)) is not None
    ]
    note(f"{len(paths) - len(cuts)} of {len(paths)} recordings lack a verified transcript")
    write_parts(manifests / "cslu_kids", {"train": cuts})


def _text(label: SupervisionSegment, prompts: dict[str, str]) -> str | None:
    if label.type != "scripted":
        return label.text
    # Lhotse looks the prompt up by the grade's folder. Its code is in the file's name.
    is_verified = label.verification_label in _SAYS_ONLY_THE_PROMPT
    return prompts.get(label.id[5:7].lower()) if is_verified else None
