"""The self-contained folder of a trained recogniser. It holds no pickled code."""

import shutil
from pathlib import Path
from typing import Any

from espnet_ext.attention.export import write_stock_config
from espnet_ext.data.parts import read_utterances
from espnet_ext.data.segmenter import is_detectable
from espnet_ext.data.tables import sample_keys
from espnet_ext.errors import InputError, unknown_name
from espnet_ext.features.registry import read_features
from espnet_ext.files import files_under, read_json, replacing, write_json
from espnet_ext.progress import note

FORMAT_VERSION = 1
MANIFEST = "model.json"
_TRIED_UTTERANCES, _RATE = 20, 16000
METHODS = ("lfmmi", "attention", "whisper")


def export_model(
    method: str,
    corpus: str,
    search: Path,
    parts: list[Path],
    output: Path,
    detect_speech: bool = True,
) -> None:
    """Copy the files in `parts` side by side. The manifest comes last, and marks it complete."""
    _copy([file for part in parts for file in _files_of(part)], output)
    if method == "attention" and read_features(output).stock_frontend_weights():
        write_stock_config(output)
    options = chosen_options(search)
    manifest = {"format": FORMAT_VERSION, "method": method, "corpus": corpus, "search": options}
    manifest["detect_speech"] = detect_speech
    manifest["calibration"] = read_json(search).get("dev_calibration")
    write_json(output / MANIFEST, manifest)


def detector_suits(dev: Path) -> bool:
    """Whether it hears the speech of a split corpus's `dev` folder."""
    utterances = {each.id: each for each in read_utterances(dev)}
    tried = (utterances[key].read(_RATE) for key in sample_keys(utterances, _TRIED_UTTERANCES))
    if not (suits := is_detectable(tried, _RATE)):
        note("the speech detector misses most of the dev speech, so this model will not use it")
    return suits


def copy_model(folder: Path, output: Path) -> None:
    _copy(sorted(_files_of(folder), key=lambda file: file.name == MANIFEST), output)


def _copy(files: list[Path], output: Path) -> None:
    for file in files:
        with replacing(output / file.name) as partial:
            shutil.copyfile(file, partial)


def _files_of(part: Path) -> list[Path]:
    """Steps write no sub-folders there, so any that a part has is the user's."""
    return [file for file in files_under(part) if part in (file, file.parent)]


def chosen_options(search: Path) -> dict[str, Any]:
    return {key: value for key, value in read_json(search).items() if not key.startswith("dev_")}


def read_manifest(directory: Path) -> dict[str, Any]:
    if not (directory / MANIFEST).is_file():
        raise InputError(
            f"{directory} is not a model folder: it has no {MANIFEST}. "
            "Stage 12 writes one as exp/<system>/<corpus>/model"
        )
    manifest = read_json(directory / MANIFEST)
    if manifest.get("format") != FORMAT_VERSION:
        raise InputError(
            f"{directory} has model format {manifest.get('format')}, and this release reads "
            f"format {FORMAT_VERSION}; upgrade espnet_ext"
        )
    if manifest.get("method") not in METHODS:
        raise InputError(f"{directory}: {unknown_name('method', manifest.get('method'), METHODS)}")
    return manifest
