"""The dialogue of the game Fish Fillets NG, acted in Czech and in Dutch (GPL-2)."""

import re
from pathlib import Path

from espnet_ext.config import require
from espnet_ext.corpora.download import fetch_debian_packages
from espnet_ext.data.manifests import recording_of, write_manifests
from espnet_ext.data.splits import stable_fraction, without_sentences_of
from espnet_ext.data.tables import write_table
from espnet_ext.data.utterance import Source, Utterance
from espnet_ext.files import read_text
from espnet_ext.text.normalize import spoken_form

LANGUAGES = ("cs", "nl")
_STRING = r'\s*"((?:[^"\\]|\\.)*)"\s*'
_LINE = re.compile(
    rf"^dialogId\({_STRING},{_STRING},{_STRING}\)\s*dialogStr\({_STRING}\)", re.MULTILINE
)
_NOT_VERBATIM = re.compile(r"[\d%/<>]")
_TEST_SHARE, _DEV_SHARE = 0.15, 0.1


def download(destination: Path) -> None:
    require(
        fetch_debian_packages(
            ["fillets-ng-data", *(f"fillets-ng-data-{x}" for x in LANGUAGES)], destination
        ),
        "apt cannot fetch fillets-ng-data. Name the game's data folder with --corpus-dir",
    )


def prepare(corpus_dir: Path, manifests: Path) -> None:
    script = min(corpus_dir.rglob("script/share"), default=corpus_dir).parent
    require(script.name == "script", f"{corpus_dir} does not hold the game's folder script/")
    lines = {language: _read_lines(script, language) for language in LANGUAGES}
    for language, own in lines.items():
        source = Source()
        for path in sorted(script.with_name("sound").rglob(f"{language}/*.ogg")):
            level = path.relative_to(script.with_name("sound")).parts[0]
            if (line := own.get(key := f"{level}_{path.stem}")) and recording_of(
                key, path
            ).num_samples:
                text, speaker = line
                source.utterances.append(
                    Utterance(key, str(path), text=text, speaker=speaker, part=_part_of(level))
                )
        parts = source.parts()
        train = parts.pop("train", [])
        unseen = [each for held in parts.values() for each in without_sentences_of(train, held)]
        write_manifests(manifests / f"fillets_{language}", Source(train + unseen))
        for other, translated in lines.items():
            rows = {key: text for key, (text, _) in translated.items()}
            write_table(manifests / f"fillets_{language}/translations.{other}", rows)


def _read_lines(script: Path, language: str) -> dict[str, tuple[str, str]]:
    """The text and the speaker, whom the subtitle's font names, by <level>_<line>."""
    return {
        f"{file.parent.name}_{key}": (spoken_form(text), font.removeprefix("font_") or "none")
        for file in sorted(script.glob(f"*/*dialogs_{language}.lua"))
        for key, font, _, text in _LINE.findall(read_text(file))
        if spoken_form(text) and not _NOT_VERBATIM.search(text)
    }


def _part_of(level: str) -> str:
    """The same in both languages, or Dutch test sentences would be the labels of Czech speech."""
    draw = stable_fraction(level)
    return "test" if draw < _TEST_SHARE else "dev" if draw < _TEST_SHARE + _DEV_SHARE else "train"
