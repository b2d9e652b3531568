"""What users point commands at: audio files, folders of them, Kaldi directories or manifests."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from espnet_ext.data.audio import AUDIO_SUFFIXES, read_audio
from espnet_ext.errors import InputError, examples
from espnet_ext.files import read_text
from espnet_ext.text.normalize import split_words

if TYPE_CHECKING:
    from lhotse.cut.data import DataCut


class Utterance(NamedTuple):
    id: str
    read: Callable[[int], np.ndarray]  # sample rate -> (N,) samples
    text: Callable[[], str | None]


def read_parts(source: Path, pipe_output: Path) -> dict[str, list["DataCut"]]:
    """Cuts by part (train, dev, test...), or {} if `source` is no data source.

    A source is a Kaldi directory, a folder of them, a Lhotse manifest or a folder of manifests.
    """
    # Not at the top: Lhotse is slow to import, and loose audio files do not need it.
    from espnet_ext.data.kaldi_dir import read_kaldi_dir
    from espnet_ext.data.manifests import find_parts, read_cuts

    if source.is_file():
        return {"train": read_cuts(source)}
    if (source / "wav.scp").exists():
        return {"train": read_kaldi_dir(source, pipe_output)}
    if folders := sorted(path.parent for path in source.glob("*/wav.scp")):
        return {each.name: read_kaldi_dir(each, pipe_output / each.name) for each in folders}
    return {part: read_cuts(path) for part, path in find_parts(source).items()}


def read_audio_folder(folder: Path) -> list["DataCut"]:
    """Cuts without text. An id is the file's path in `folder`, as names repeat in sub-folders."""
    from espnet_ext.data.manifests import whole_file_cut

    return [
        whole_file_cut("_".join(split_words(" ".join(file.relative_to(folder).parts))), file)
        for file in sorted(filter(_is_audio, folder.rglob("*")))
    ]


def find_utterances(inputs: Sequence[Path], pipe_output: Path) -> list[Utterance]:
    utterances = []
    for index, path in enumerate(inputs):
        if not path.exists():
            raise InputError(f"{path} does not exist")
        found = _from_source(path, pipe_output / str(index)) or _loose_files(path)
        if not found:
            raise InputError(f"{path} holds no audio files, Kaldi directory or Lhotse manifests")
        utterances += found
    if repeats := [key for key, n in Counter(each.id for each in utterances).items() if n > 1]:
        raise InputError(f"several inputs have the id {examples(repeats)}; rename or separate them")
    return utterances


def _from_source(path: Path, pipe_output: Path) -> list[Utterance]:
    signs = ("wav.scp", "*/wav.scp", "*.jsonl*")
    if ".jsonl" not in path.suffixes and not any(any(path.glob(sign)) for sign in signs):
        return []
    from espnet_ext.data.manifests import cut_audio

    return [
        Utterance(cut.id, partial(cut_audio, cut), partial(getattr, cut.supervisions[0], "text"))
        for cuts in read_parts(path, pipe_output).values()
        for cut in cuts
    ]


def _loose_files(path: Path) -> list[Utterance]:
    files = [path] if path.is_file() else sorted(filter(_is_audio, path.rglob("*")))
    return [
        # An id is the first field of a line, so it cannot hold spaces.
        Utterance("_".join(split_words(f.stem)), partial(read_audio, f), partial(_text_beside, f))
        for f in files
    ]


def _text_beside(audio: Path) -> str | None:
    candidates = (audio.with_suffix(suffix) for suffix in (".txt", ".lab"))
    return next((read_text(file) for file in candidates if file.exists()), None)


def _is_audio(path: Path) -> bool:
    return path.suffix.lower() in AUDIO_SUFFIXES and not path.name.startswith(".")
