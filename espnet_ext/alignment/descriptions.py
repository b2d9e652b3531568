"""An alignment or a reading check as lines of text, and as JSON."""

from collections.abc import Iterator
from typing import Any, get_args

from espnet_ext.alignment.results import Alignment, Reading, ReadWord, Status
from espnet_ext.data.time_marks import Span
from espnet_ext.errors import examples

_NOTICEABLE_SECONDS = 1.0  # of speech without text. Less is often a breath or a cough
_QUOTED_WORDS = 4


def misfit_of(alignment: Alignment) -> str:
    """How the text and the audio differ. Empty if they agree."""
    findings = []
    if runs := alignment.unspoken:
        count = sum(map(len, runs))
        findings.append(f"{_words(count)} not spoken ({examples(map(_quoted, runs), 3)})")
    if misfits := alignment.misfits:
        places = examples((f"'{x.label}' at {x.start:.1f} s" for x in misfits), 3)
        findings.append(f"{_words(len(misfits))} unlike the speech there ({places})")
    extra = sorted(alignment.untranscribed, key=lambda span: span.start - span.end)
    if (seconds := sum(span.end - span.start for span in extra)) >= _NOTICEABLE_SECONDS:
        longest = f"the longest at {extra[0].start:.1f} s"
        findings.append(f"{seconds:.1f} s of speech are not in the text ({longest})")
    return "; ".join(findings)


def alignment_json(alignment: Alignment) -> dict[str, Any]:
    return {
        "words": [{"word": span.label, **_times(span)} for span in alignment.words],
        "phones": [{"phone": span.label, **_times(span)} for span in alignment.phones],
        "unspoken": [" ".join(run) for run in alignment.unspoken],
        "untranscribed": [[round(x.start, 3), round(x.end, 3)] for x in alignment.untranscribed],
    }


def reading_json(reading: Reading) -> dict[str, Any]:
    words = [
        {"word": word.word, "status": word.status, **_times(word.span), "heard": word.heard}
        for word in reading.words
    ]
    return {
        "words": words,
        "counts": counts_of(reading),
        "seconds": round(reading.reading_seconds, 2),
        "words_correct_per_minute": round(reading.words_correct_per_minute, 1),
    }


def reading_lines(key: str, reading: Reading) -> Iterator[str]:
    counts = ", ".join(f"{count} {name}" for name, count in counts_of(reading).items() if count)
    yield f"{key}: {reading.words_correct_per_minute:.0f} words correct per minute; {counts}"
    yield "  " + " ".join(map(_marked, reading.words))


def counts_of(reading: Reading) -> dict[str, int]:
    return {status: reading.count(status) for status in get_args(Status)}


def _marked(word: ReadWord) -> str:
    if word.status == "correct":
        return word.word
    heard = f" as {word.heard}" if word.heard else ""
    return f"[{word.word}: {word.status}{heard}]"


def _times(span: Span | None) -> dict[str, float | None]:
    names = "start", "end", "confidence"
    return {name: round(getattr(span, name), 3) if span else None for name in names}


def _words(count: int) -> str:
    return "1 word is" if count == 1 else f"{count} words are"


def _quoted(words: list[str]) -> str:
    rest = " ..." if len(words) > _QUOTED_WORDS else ""
    return f"'{' '.join(words[:_QUOTED_WORDS])}{rest}'"
