"""Word errors beside those of an untrained Whisper that is too slow for a whole test set.

python -m benchmarks.untrained WHISPER WORK/data/CORPUS/test WORK/exp/SYSTEM/CORPUS --language en
"""

from pathlib import Path

import click

from espnet_ext.data.tables import read_table
from espnet_ext.scoring.bootstrap import paired_p_value
from espnet_ext.scoring.error_rates import count_errors, error_rate
from espnet_ext.text.cleaner import Cleaner
from espnet_ext.whisper_baseline import Whisper, decode_part

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command()
@click.argument("whisper", type=_FOLDER)
@click.argument("part", type=_FOLDER)
@click.argument("system", type=_FOLDER)
@click.option("--language", required=True)
@click.option("--every", default=5, help="Use only every so many utterances.")
def main(whisper: Path, part: Path, system: Path, language: str, every: int) -> None:
    """SYSTEM has decoded PART. WHISPER's digits are read in the way nearest the reference."""
    references, cleaner = read_table(part / "text"), Cleaner.read(system / "network")
    keys = sorted(references)[::every]
    theirs, _ = decode_part(Whisper(whisper, language), part, set(keys), cleaner)
    ours = read_table(system / "decode" / part.name / "text")
    expected = [references[key].split() for key in keys]
    counts = [
        count_errors(expected, [side[key].split() for key in keys]) for side in (ours, theirs)
    ]
    click.echo(
        f"{len(keys)} utterances: WER {error_rate(counts[0]):.1f}, against "
        f"{error_rate(counts[1]):.1f} untrained (p = {paired_p_value(*counts):.3f})"
    )


if __name__ == "__main__":
    main()
