"""The verdict of a run: which model to use, where it is, and whether its gain is real."""

import os
import shlex
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from espnet_ext.scoring.gain_sentences import result_sentences
from espnet_ext.scoring.results_file import (
    ORACLE,
    WHISPER,
    Row,
    audio_places,
    best_on_dev,
    best_trained,
    by_corpus,
    by_test_set,
    dev_rate,
    model_folder_of,
    unswept,
)

_EXAMPLE_SECONDS = 4


class Verdict(NamedTuple):
    advice: str
    reasons: list[str]


def verdicts(rows: Sequence[Row], exp: Path) -> Iterator[Verdict]:
    """One for each corpus."""
    corpora = by_corpus(rows)
    for corpus, with_sweeps in corpora.items():
        own = unswept(with_sweeps)
        chosen = best_on_dev(own)
        name = "untrained Whisper" if chosen["system"] == WHISPER else chosen["system"]
        advice = f"For {corpus}, use {name}." if len(corpora) > 1 else f"Use {name}."
        reasons = [
            _choice(chosen, with_sweeps),
            *_losses_to_whisper(own),
            *_test_results(chosen, own),
            *_caveats(own),
        ]
        yield Verdict(f"{advice} {_whereabouts(chosen, own, exp)}", reasons)


def closing_lines(rows: Sequence[Row], exp: Path) -> list[str]:
    """The last lines on the terminal: that training did not help, and which model to try."""
    corpora = list(by_corpus(unswept(rows)).values())
    lines = [line for own in corpora for line in _losses_to_whisper(own)]
    chosen = best_on_dev(corpora[0])
    if model_folder_of(chosen):
        lines.append(command_to_try(chosen, exp))
    return lines


def command_to_try(row: Row, exp: Path) -> str:
    places = audio_places((exp / row["ref"]).parent)
    _, audio, _, _ = min(places, key=lambda place: abs(place[3] - _EXAMPLE_SECONDS))
    program = shutil.which("espnet-ext") or "espnet-ext"
    words = [program, "transcribe", exp / model_folder_of(row), audio]
    return f"Try: {shlex.join(map(str, words))}"


def _whereabouts(chosen: Row, rows: Sequence[Row], exp: Path) -> str:
    def place(row: Row) -> str:
        return os.path.normpath(Path(exp.name, model_folder_of(row)))

    if model_folder_of(chosen):
        return f"Its model is {place(chosen)} in the work folder."
    sentence = "This run made no model folder of it."
    if (trained := best_trained(rows))["system"] != WHISPER:
        sentence += f" The best trained model is {place(trained)} in the work folder."
    return sentence


def _choice(chosen: Row, rows: Sequence[Row]) -> str:
    metric, rate = chosen["metric"].upper(), dev_rate(chosen)
    systems = {row["system"] for row in rows}
    if len(systems) == 1:
        return f"It is the only system of this run. Its {metric} on dev is {rate:.1f}%."
    left_out = {"the oracle": ORACLE in systems, "the sweep": len(unswept(rows)) < len(rows)}
    names = " or ".join(name for name, is_there in left_out.items() if is_there)
    but = f", not counting {names}" if names else ""
    return f"It was chosen for the lowest {metric} on dev, {rate:.1f}%{but}."


def _test_results(chosen: Row, rows: Sequence[Row]) -> Iterator[str]:
    """If the baseline is chosen, the runner-up shows how far the method fell short."""
    systems = [chosen["system"]]
    others = [row for row in rows if row["system"] not in (chosen["system"], ORACLE)]
    if chosen["baseline"] and others:
        systems.append(best_on_dev(others)["system"])
    for system in systems:
        if system != chosen["system"]:
            yield f"The runner-up on dev is {system}."
        for rivals in by_test_set(rows).values():
            yield from (result_sentences(row, rivals) for row in rivals if row["system"] == system)


def _losses_to_whisper(rows: Sequence[Row]) -> Iterator[str]:
    for test_set, own in by_test_set(rows).items():
        ours = best_trained(own)
        whisper = next((row for row in own if row["system"] == WHISPER), None)
        if whisper is None or whisper is ours:
            continue
        metric = ours["metric"]
        whisper_wins = {"dev": whisper["best"], test_set: whisper[metric] <= ours[metric]}
        if parts := [part for part, wins in whisper_wins.items() if wins]:
            yield (
                f"Training did not help on {' or '.join(parts)}. Untrained Whisper has a "
                f"{metric.upper()} of {dev_rate(whisper):.1f}% on dev and {whisper[metric]:.1f}% "
                f"on {test_set}; the best trained system, {ours['system']}, has "
                f"{dev_rate(ours):.1f}% and {ours[metric]:.1f}%."
            )


def _caveats(rows: Sequence[Row]) -> Iterator[str]:
    trained = best_trained(rows)
    if "seeds" in trained:
        yield (
            f"The rates of trained systems are means over {len(trained['seeds'])} seeds. "
            "Their models are those of the seed that did best on dev."
        )
    elif trained["system"] != WHISPER:
        yield (
            "Training used one seed. The intervals cover the choice of test speech only, and "
            "another seed may give another result."
        )
