import json
import os
import tempfile
from dataclasses import asdict
from pathlib import Path

import click

from espnet_ext.cli.options import PATH, allow_commands_option, tiers_option
from espnet_ext.data.checks import checked
from espnet_ext.data.file_names import printable
from espnet_ext.data.leaks import overlaps
from espnet_ext.data.long_recordings import long_transcribed, with_long_unlabelled_cut
from espnet_ext.data.sources import read_source, set_aside_untranscribed
from espnet_ext.data.splits import speaker_of
from espnet_ext.data.utterance import Fault, Source
from espnet_ext.errors import InputError, examples


@click.command()
@click.argument("source", type=PATH)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@tiers_option
@allow_commands_option
def command(source: Path, as_json: bool, tiers: str, allow_commands: bool) -> None:
    """List every fault of SOURCE, and exit with 1 if there is one.

    SOURCE is a list (CSV, TSV, Excel or JSON), a folder of audio or video, annotations (ELAN,
    TextGrid, CHAT, SRT or WebVTT), Kaldi directories or Lhotse manifests.
    """
    with tempfile.TemporaryDirectory() as pipe_output:
        try:
            found = read_source(source, Path(pipe_output), allow_commands, tiers)
        except InputError as error:
            found = Source([], [Fault("train", str(error), True)])
        set_aside_untranscribed(found)
        found = with_long_unlabelled_cut(found)
        found, seconds = _checked(found)
        notes = [*map(printable, found.notes), *overlaps(found.parts())]
    if count := sum(any(map(str.isdigit, each.text or "")) for each in found.utterances):
        notes.append(f"{count} transcripts have digits; a model learns better from spelt numbers")
    parts = {
        name: {
            "utterances": len(own),
            "speakers": len(set(map(speaker_of, own))),
            "seconds": round(seconds[name], 2),
        }
        for name, own in found.parts().items()
    }
    faults = [printable(fault.message) for fault in found.faults]
    if as_json:
        report = {"utterances": len(found.utterances), "parts": parts, "faults": faults}
        report |= {"notes": notes, "tiers": list(map(asdict, found.tiers))}
        click.echo(json.dumps(report, ensure_ascii=False))
    else:
        for tier in found.tiers:
            click.echo(f"tier {tier}")
        for name, size in parts.items():
            counts = f"{size['utterances']} utterances, {size['speakers']} speakers"
            click.echo(f"{name}: {counts}, {size['seconds'] / 60:.1f} minutes")
        for line in [*(f"note: {x}" for x in notes), *(f"fault: {x}" for x in faults)]:
            click.echo(line)
        click.echo(f"{len(found.utterances)} usable utterances, {len(faults)} faults")
    raise SystemExit(bool(faults))


def _checked(source: Source) -> tuple[Source, dict[str, float]]:
    if long := [each.id for each in long_transcribed(source)]:
        source.notes.append(
            f"a recipe will align the transcripts of {examples(long)}, and cut them into utterances"
        )
    return checked(source, threads=len(os.sched_getaffinity(0)), will_be_cut=set(long))
