import json
from pathlib import Path

import click

import espnet_ext
from espnet_ext.cli.each_utterance import reading
from espnet_ext.cli.options import (
    PATH,
    allow_commands_option,
    device_option,
    engine_option,
    overwrite_option,
)
from espnet_ext.cli.output_files import OutputFiles
from espnet_ext.config import require
from espnet_ext.data.time_marks import Span, ctm_lines, srt_lines


@click.command()
@click.argument("model", type=PATH)
@click.argument("paths", metavar="INPUT...", type=PATH, nargs=-1, required=True)
@click.option("--format", "form", type=click.Choice(["text", "json", "ctm", "srt"]), default="text")
@click.option("--output-dir", type=PATH, metavar="DIR", help="Write DIR/<id>.<format> instead.")
@overwrite_option
@allow_commands_option
@engine_option
@device_option
def command(
    model: Path,
    paths: tuple[Path, ...],
    form: str,
    output_dir: Path | None,
    overwrite: bool,
    allow_commands: bool,
    engine: str,
    device: str,
) -> None:
    """Print an `id text` line for each utterance, or its words with times and confidences.

    An input is an audio file, a folder of them, a CSV or TSV file, a Kaldi directory or Lhotse
    manifests.
    """
    with reading(paths, allow_commands) as inputs:
        require(
            form != "srt" or bool(output_dir) or len(inputs.utterances) < 2,
            "subtitles for several inputs need --output-dir",
        )
        ids = [each.id for each in inputs.utterances]
        files = OutputFiles(output_dir, f".{form}", ids, overwrite) if output_dir else None
        recognizer = espnet_ext.Recognizer(model, engine, device=device)
        for batch in inputs.batches(recognizer.sample_rate):
            found = recognizer.batch(list(batch.values()), times=form != "text")
            for key, transcript in zip(batch, found, strict=True):
                lines = _lines(form, key, transcript.text, transcript.spans or [])
                if files:
                    with inputs.going_on_after(key):
                        files.write(key, lines)
                elif lines:
                    click.echo("\n".join(lines))


def _lines(form: str, key: str, text: str, spans: list[Span]) -> list[str]:
    if form == "json":
        names = "word", "start", "end", "confidence"
        words = [
            dict(zip(names, [x.label, *(round(n, 3) for n in x[1:])], strict=True)) for x in spans
        ]
        return [json.dumps({"id": key, "text": text, "words": words}, ensure_ascii=False)]
    if form == "text":
        return [f"{key} {text}".rstrip()]
    return list(ctm_lines(key, spans) if form == "ctm" else srt_lines(spans))
