"""SRT and WebVTT subtitles, through webvtt-py."""

from pathlib import Path

import webvtt

from espnet_ext.data.annotations.document import Document, Stretch, Tier
from espnet_ext.files import read_text


def read(path: Path) -> Document:
    content, tier = read_text(path).strip(), Tier("subtitles", is_transcript=True)
    if content:
        cues = webvtt.from_string(content, format=path.suffix[1:].lower())
        tier.faults = [f"line {issue.line}: {issue.message}" for issue in cues.parse_issues]
        for cue in cues.captions:
            start, end = cue.start_in_milliseconds / 1000, cue.end_in_milliseconds / 1000
            speaker = cue.voices[0] if len(set(cue.voices)) == 1 else None
            tier.stretches.append(Stretch(start, end, cue.text.strip(), speaker))
    return Document([tier], has_tiers=False)
