"""The formats of annotations, whose libraries are imported only for a file that needs them."""

import importlib
from pathlib import Path

from espnet_ext.data.annotations.document import Document
from espnet_ext.errors import InputError

# Suffix: module and name. Of several files for one recording, the first kind here is read.
_FORMATS = {
    ".eaf": ("elan", "ELAN"),
    ".cha": ("chat", "CHAT"),
    ".textgrid": ("textgrid", "TextGrid"),
    ".vtt": ("subtitles", "WebVTT"),
    ".srt": ("subtitles", "SRT"),
}
ANNOTATION_SUFFIXES = tuple(suffix.replace("textgrid", "TextGrid") for suffix in _FORMATS)


def is_annotation_file(path: Path) -> bool:
    return path.suffix.lower() in _FORMATS


def rank_of(path: Path) -> int:
    return list(_FORMATS).index(path.suffix.lower())


def read_document(path: Path) -> Document:
    module, name = _FORMATS[path.suffix.lower()]
    reader = importlib.import_module(f"{__package__}.{module}")
    try:
        return reader.read(path)
    except Exception as error:  # the libraries share no exception class
        if isinstance(error, InputError) and str(path) in str(error):
            raise
        is_obscure = isinstance(error, LookupError | AttributeError)
        cause = f"it is damaged or incomplete ({error!r})" if is_obscure else error
        raise InputError(f"{path} cannot be read as {name}: {cause}") from None
