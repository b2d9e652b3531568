"""The dialogue of the game Fish Fillets NG, acted in Czech and in Dutch (GPL-2)."""

import re
from pathlib import Path

import numpy as np
import soundfile

from espnet_ext.config import require
from espnet_ext.corpora.download import fetch_debian_packages
from espnet_ext.data.manifests import write_manifests
from espnet_ext.data.splits import stable_fraction, without_copies_of
from espnet_ext.data.tables import write_table
from espnet_ext.data.utterance import Source, Utterance
from espnet_ext.files import read_text
from espnet_ext.text.cleaner import spoken_form

LANGUAGES = ("cs", "nl")
_STRING = r'\s*"((?:[^"\\]|\\.)*)"\s*'
_LINE = re.compile(
    rf"^dialogId\({_STRING},{_STRING},{_STRING}\)\s*dialogStr\({_STRING}\)", re.MULTILINE
)
_NOT_VERBATIM = re.compile(r"[\d%/<>]")
_TEST_SHARE, _DEV_SHARE = 0.15, 0.1
_ECHO_POWER, _MARGIN_FRAMES = 10**-2.5, 5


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
            if (line := own.get(key := f"{level}_{path.stem}")) and (end := _end_of_speech(path)):
                text, speaker = line
                source.utterances.append(
                    Utterance(key, str(path), 0.0, end, text, speaker, part=_part_of(level))
                )
        parts = source.parts()
        train = parts.pop("train", [])
        unseen = [each for held in parts.values() for each in without_copies_of(train, held)]
        write_manifests(manifests / f"fillets_{language}", Source(train + unseen))
        for other, translated in lines.items():
            rows = {key: text for key, (text, _) in translated.items()}
            write_table(manifests / f"fillets_{language}/translations.{other}", rows)


def _end_of_speech(path: Path) -> float:
    """Where the speech ends, in seconds. A Dutch line is followed by a second or two of echo."""
    samples, rate = soundfile.read(path, dtype="float32", always_2d=True)
    size = rate // 50
    power = np.square(samples[: len(samples) // size * size]).reshape(-1, size * samples.shape[1])
    power = power.mean(1)
    (loud,) = np.nonzero(power > _ECHO_POWER * power.max(initial=0))
    return min(int(loud[-1]) + _MARGIN_FRAMES, len(power)) * size / rate if len(loud) else 0.0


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
