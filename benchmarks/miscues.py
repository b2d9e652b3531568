"""How many made-up reading miscues `align --check` finds in real speech.

python -m benchmarks.miscues MODEL WORK/data/CORPUS/test --lexicon FILE

Each utterance is checked once for each kind of miscue. A repetition is made by playing a word
twice. The others are made by changing the text, so that the speech no longer matches it.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np

from espnet_ext import Recognizer
from espnet_ext.alignment.results import EXTRA_SPEECH, Reading
from espnet_ext.data.manifests import read_manifests
from espnet_ext.data.tables import sample_keys
from espnet_ext.text.lexicon import Lexicon

_PAUSE_SECONDS = 0.1  # between a word and its repetition
_STATUSES = {
    "skipped": "skipped",
    "repeated": "repeated",
    "replaced": "misread",
    "one phone": "misread",
    "stopped": "not_reached",
}


class Trial(NamedTuple):
    kind: str
    samples: np.ndarray
    words: list[str]
    changed: range  # of the words


class Miscues:
    """New words are drawn from the running words of all `sentences`."""

    def __init__(self, sentences: Sequence[list[str]], lexicon: Lexicon) -> None:
        self._random, self._sentences, self._lexicon = random.Random(0), sentences, lexicon
        self._running = [word for words in sentences for word in words]
        self._with_gap: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for word in sorted({*self._running}):
            for pattern in self._patterns(word):
                self._with_gap[pattern].append(word)

    def trials(self, samples: np.ndarray, words: list[str], model: Recognizer) -> Iterator[Trial]:
        def changed(kind: str, start: int, end: int, *new: str) -> Trial:
            edited = [*words[:start], *new, *words[end:]]
            return Trial(kind, samples, edited, range(start, start + len(new)))

        choose = self._random.choice
        place = choose(range(len(words)))
        yield changed(
            "skipped", place, place, self._other_than(words[max(place - 1, 0) : place + 1])
        )
        place = choose(range(len(words)))
        yield changed("replaced", place, place + 1, self._other_than([words[place]]))
        if slips := [(n, new) for n, word in enumerate(words) for new in self._neighbours(word)]:
            place = choose(sorted({n for n, _ in slips}))
            new = choose([new for n, new in slips if n == place])
            yield changed("one phone", place, place + 1, new)
        yield changed("stopped", len(words), len(words), *choose(self._sentences))
        if len(spans := model.align(samples, " ".join(words)).words) == len(words):
            place, rate = choose(range(len(words))), model.sample_rate
            start, end = (round(time * rate) for time in (spans[place].start, spans[place].end))
            pause = samples[: round(_PAUSE_SECONDS * rate)]  # the recording's own background
            twice = np.concatenate([samples[:end], pause, samples[start:]])
            yield Trial("repeated", twice, words, range(place, place + 1))

    def _other_than(self, words: Sequence[str]) -> str:
        near = {*words, *(other for word in words for other in self._neighbours(word))}
        return self._random.choice([word for word in self._running if word not in near])

    def _neighbours(self, word: str) -> list[str]:
        """The words in which one phone is another, and that cannot be said alike."""
        own, pronounce = set(self._lexicon.pronounce(word)), self._lexicon.pronounce
        found = {x for pattern in self._patterns(word) for x in self._with_gap[pattern]}
        return sorted(other for other in found if own.isdisjoint(pronounce(other)))

    def _patterns(self, word: str) -> Iterator[tuple[str, ...]]:
        for phones in self._lexicon.pronounce(word):
            for place in range(len(phones) if len(phones) > 1 else 0):
                yield *phones[:place], "", *phones[place + 1 :]


def tally(trials: Sequence[Trial], check: Callable[[np.ndarray, str], Reading]) -> Counter[str]:
    """A miscue is found if it is marked at all, and named if the mark is the right one."""
    counts: Counter[str] = Counter()
    for kind, samples, words, changed in trials:
        own, extra = [], defaultdict(list)  # by the word that it comes before
        for word in check(samples, " ".join(words)).words:
            if word.status not in EXTRA_SPEECH:
                own.append(word.status)
            elif kind == "repeated" and word.word == words[changed.start]:
                extra[changed.stop].append(word.status)  # also within a longer repetition
            else:
                extra[len(own)].append(word.status)
        others = [status for index, status in enumerate(own) if index not in changed]
        if kind == "repeated":
            beside = extra.pop(changed.start, []) + extra.pop(changed.stop, [])
            marks = [min(beside, key="repeated".__ne__, default="correct")]
        else:
            marks = [own[index] for index in changed]
        counts[kind] += len(marks)
        counts[f"{kind} found"] += len(marks) - marks.count("correct")
        counts[f"{kind} named"] += marks.count(_STATUSES[kind])
        counts["others"] += len(others)
        counts["others flagged"] += len(others) - others.count("correct")
        counts["others extra"] += sum(map(len, extra.values()))
    return counts


def summary(counts: Counter[str]) -> Iterator[str]:
    def share(kind: str, what: str) -> str:
        return f"{100 * counts[f'{kind} {what}'] / max(counts[kind], 1):.1f}%"

    for kind in _STATUSES:
        found, named = share(kind, "found"), share(kind, "named")
        yield f"{kind}: {found} of {counts[kind]} found, {named} named"
    yield (
        f"other words: {share('others', 'flagged')} of {counts['others']} flagged, "
        f"and extra speech marked beside {share('others', 'extra')}"
    )


def trials_of(model: Recognizer, part: Path, lexicon: Lexicon, most: int) -> list[Trial]:
    utterances = {each.id: each for each in read_manifests(part / "cuts.jsonl.gz").utterances}
    texts = {key: (each.text or "").split() for key, each in utterances.items()}
    miscues, rate = Miscues(list(texts.values()), lexicon), model.sample_rate
    return [
        trial
        for key in sample_keys(utterances, most)
        for trial in miscues.trials(utterances[key].read(rate), texts[key], model)
    ]


@click.command()
@click.argument("model", type=click.Path(exists=True, path_type=Path))
@click.argument("part", type=click.Path(exists=True, path_type=Path))
@click.option("--lexicon", type=Path, help="Says which words differ by a phone; else by a letter.")
@click.option("--most", default=1000, help="Use only so many utterances.")
def main(model: Path, part: Path, lexicon: Path | None, most: int) -> None:
    """Check the readings of the prepared PART with MODEL."""
    recognizer = Recognizer(model)
    trials = trials_of(recognizer, part, Lexicon.read(lexicon) if lexicon else Lexicon(), most)
    click.echo("\n".join(summary(tally(trials, recognizer.check))))


if __name__ == "__main__":
    main()
