"""Asterisk's telephone prompts: one voice in each of five languages (CC BY-SA 3.0, CC BY 3.0)."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from espnet_ext.corpora.download import fetch_debian_packages, fetch_tarball
from espnet_ext.data.manifests import whole_file_cut, write_parts
from espnet_ext.data.near_copies import SentenceIndex
from espnet_ext.data.splits import linked_groups, stable_fraction
from espnet_ext.data.tables import write_table
from espnet_ext.errors import InputError
from espnet_ext.files import read_lines
from espnet_ext.text.cleaner import spoken_form

LANGUAGES = ("en", "es", "fr", "it", "ru")
_URL = (
    "https://downloads.asterisk.org/pub/telephony/sounds/releases/"
    "asterisk-core-sounds-{}-wav-1.6.1.tar.gz"
)
# Sound effects, remarks, and symbols or numbers that could be read aloud in several ways.
_NOT_VERBATIM = re.compile(r"[\[(<*#@=+$/]|\d[.,]?\d|\d[^\W\d]|[^\W\d]\d")
_SOUND = re.compile(r"\s*[\[(<].*[\])>]\s*")
_BEEPS = ("beep", "beeperr", "confbridge-join", "confbridge-leave")  # unbracketed in Italian
_TEST_SHARE, _DEV_SHARE = 0.15, 0.12


class _Prompt(NamedTuple):
    text: str
    is_verbatim: bool  # the exact words of the others are not known


def download(destination: Path) -> None:
    packages = [f"asterisk-core-sounds-{each}{kind}" for each in LANGUAGES for kind in ("", "-wav")]
    if not fetch_debian_packages(packages, destination):
        for language in LANGUAGES:
            fetch_tarball(_URL.format(language), destination / language)


def prepare(corpus_dir: Path, manifests: Path) -> None:
    folders = {language: _locate(corpus_dir, language) for language in LANGUAGES}
    prompts = {language: _read_prompts(listing) for language, (listing, _) in folders.items()}
    part_of = _assign_parts(prompts.values())
    texts = {
        language: {key: prompt.text if prompt.is_verbatim else None for key, prompt in own.items()}
        for language, own in prompts.items()
    }
    for language, (_, audio) in folders.items():
        parts = defaultdict(list)
        for key, text in texts[language].items():
            part = part_of[key]
            if (path := audio / f"{key}.wav").exists() and (text or part == "train"):
                cut = whole_file_cut(_id(language, key), path, text=text, speaker=language)
                parts[part if text else "unlabelled"].append(cut)
        write_parts(manifests / f"asterisk_{language}", parts)
        for other, translated in texts.items():
            rows = {_id(language, key): text for key, text in translated.items() if text}
            write_table(manifests / f"asterisk_{language}/translations.{other}", rows)


def _id(language: str, key: str) -> str:
    return f"{language}-{key.replace('/', '_')}"


def _locate(corpus_dir: Path, language: str) -> tuple[Path, Path]:
    """The transcripts and the audio folder, in Debian's layout or in the release's."""
    listing = min(corpus_dir.rglob(f"core-sounds-{language}.txt*"), default=None)
    if listing is None:
        raise InputError(f"{corpus_dir} does not hold core-sounds-{language}.txt")
    voices = corpus_dir.glob(f"usr/share/asterisk/sounds/{language}_*")
    return listing, min(voices, default=listing.parent)


def _read_prompts(listing: Path) -> dict[str, _Prompt]:
    written = defaultdict(list)
    for _, line in read_lines(listing):
        key, _, text = line.partition(":")
        if not key.startswith(";"):
            written[key].append(text)

    def spell(digit: re.Match[str]) -> str:
        return "".join(written.get(f"digits/{digit[0]}", [digit[0]])[:1])

    prompts = {}
    for key, texts in written.items():
        if key not in _BEEPS and not _SOUND.fullmatch(texts[0]):
            text = spoken_form(re.sub(r"\b\d\b", spell, texts[0]))
            is_verbatim = len(texts) == 1 and not _NOT_VERBATIM.search(texts[0])
            prompts[key] = _Prompt(text, bool(text) and is_verbatim)
    return prompts


def _assign_parts(languages: Iterable[dict[str, _Prompt]]) -> dict[str, str]:
    """A key, and every key that is a near copy of it in any language, go to one part everywhere."""
    prompts = [(key, prompt.text) for own in languages for key, prompt in own.items()]
    index = SentenceIndex(text for _, text in prompts)
    links = (
        [key, *(prompts[position][0] for position in index.copied_by([text]))]
        for key, text in prompts
    )
    draws = {key: stable_fraction(name) for key, name in linked_groups(links).items()}
    return {
        key: "test" if draw < _TEST_SHARE else "dev" if draw < _TEST_SHARE + _DEV_SHARE else "train"
        for key, draw in draws.items()
    }
