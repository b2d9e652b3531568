"""Audio files, each perhaps with its transcript in a .txt or .lab beside it."""

from pathlib import Path

from espnet_ext.data.audio import is_audio
from espnet_ext.data.utterance import Fault, Source, Utterance, as_id, ids_of_files, part_named
from espnet_ext.errors import InputError
from espnet_ext.files import files_under, read_text


def read_audio_folder(path: Path) -> Source:
    """A first folder such as `test` names the part, and the next one the speaker."""
    path = path.absolute()
    folder = path if path.is_dir() else path.parent
    files = list(filter(is_audio, files_under(path))) if path.is_dir() else [path]
    source = Source()
    for file, key in ids_of_files(files, folder).items():
        folders = list(file.parent.relative_to(folder).parts)
        part = part_named(folders[0]) if folders else None
        speaker = next(map(as_id, folders[1:] if part else folders), None)
        beside = filter(Path.exists, map(file.with_suffix, (".txt", ".lab", ".TXT")))
        utterance = Utterance(key, str(file), speaker=speaker, part=part or "train")
        source.utterances.append(utterance)
        try:
            utterance.text = next(map(read_text, beside), None)
        except InputError as error:
            source.faults.append(Fault(utterance.part, str(error), True))
    return source
