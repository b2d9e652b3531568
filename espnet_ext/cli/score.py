import json
from pathlib import Path

import click

from espnet_ext.cli.options import FILE
from espnet_ext.scoring.error_rates import Score


@click.command()
@click.argument("ref", type=FILE)
@click.argument("hyp", type=FILE)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def command(ref: Path, hyp: Path, as_json: bool) -> None:
    """Score the Kaldi text file HYP against REF, with 95% bootstrap intervals.

    They resample speakers if an utt2spk beside REF has at least eight, and else utterances.
    """
    summary = Score.of_files(ref, hyp).summary()
    if as_json:
        click.echo(json.dumps(summary))
        return
    for name in ("wer", "cer"):
        low, high = summary[f"{name}_interval"]
        click.echo(f"{name.upper()} {summary[name]:.2f}% (95% interval {low:.2f} to {high:.2f})")
    counts = ("utterances", "words", "substitutions", "deletions", "insertions")
    click.echo(", ".join(f"{summary[name]} {name}" for name in counts))
    click.echo(f"The intervals resample {summary['resampled_units']} {summary['resampled']}")
