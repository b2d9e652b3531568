"""Translating one shard of a corpus's transcripts, so that a kill costs only the last batch."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path

from espnet_ext.files import file_digest, files_under
from espnet_ext.progress import with_progress
from espnet_ext.st_transfer.config import LabelConfig
from espnet_ext.st_transfer.nbest import Label, write_nbest

Translator = Callable[[Sequence[str], int], list[list[Label]]]
_SENTENCES_IN_A_FILE = 1000
_DIGITS = 16  # in a file's name


def translate(
    transcripts: Mapping[str, str],
    model: Path,
    languages: tuple[str, str],
    config: LabelConfig,
    output: Path,
    device: str = "cpu",
) -> None:
    """Write `*.nbest`. Each is named by all that went into it, and one that is there is kept."""
    translator = cache(lambda: _load(model, languages, config.prompt, device))
    settings = [*map(file_digest, files_under(model)), languages, config.beam_size, config.prompt]
    keys = sorted(transcripts, key=lambda key: (len(transcripts[key]), transcripts[key], key))
    starts, wanted = range(0, len(keys), _SENTENCES_IN_A_FILE), set()
    for start in with_progress(starts, len(starts)):
        own = {key: transcripts[key] for key in keys[start : start + _SENTENCES_IN_A_FILE]}
        file = (
            output / f"{hashlib.sha256(repr([settings, own]).encode()).hexdigest()[:_DIGITS]}.nbest"
        )
        wanted.add(file)
        if not file.exists():
            sentences = list(dict.fromkeys(own.values()))
            labels = dict(zip(sentences, translator()(sentences, config.beam_size), strict=True))
            write_nbest(file, {key: labels[text] for key, text in own.items() if text})
    output.mkdir(parents=True, exist_ok=True)
    for file in set(translation_files(output)) - wanted:
        file.unlink()


def translation_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("[0-9a-f]" * _DIGITS + ".nbest"))


def _load(model: Path, languages: tuple[str, str], prompt: str | None, device: str) -> Translator:
    # Each kind takes seconds to import.
    if (model / "mt.json").exists():
        from espnet_ext.st_transfer.mt import MtNetwork

        return MtNetwork.load(model, device)
    from espnet_ext.st_transfer.pretrained_mt import PretrainedMt

    return PretrainedMt(model, languages, prompt, device)
