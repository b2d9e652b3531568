"""Writing Praat's TextGrid files."""

from collections.abc import Sequence
from pathlib import Path

from espnet_ext.data.drafts.draft import Draft
from espnet_ext.data.drafts.tracks import tracks_of
from espnet_ext.data.time_marks import milliseconds


def write_textgrid(path: Path, draft: Draft, kinds: Sequence[str]) -> None:
    """Each track gets a tier of each of `kinds`."""
    from praatio import textgrid

    seconds = max(milliseconds(draft.seconds), 1) / 1000  # Praat refuses a length of zero
    grid = textgrid.Textgrid(0, seconds)
    for track in tracks_of(draft):
        tiers = track.tiers()
        for kind in kinds:
            intervals = [(span.start, span.end, span.label) for span in tiers[kind]]
            tier = textgrid.IntervalTier(track.tier_name(kind), intervals, 0, seconds)
            grid.addTier(tier, reportingMode="silence")
    grid.save(str(path), "long_textgrid", includeBlankSpaces=True, reportingMode="silence")
