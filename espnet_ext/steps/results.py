"""The last steps of every recipe: the Whisper baseline, model folders and results."""

from collections.abc import Sequence
from pathlib import Path

from espnet_ext.files import read_json, write_json, write_lines
from espnet_ext.runner.step_function import Input, Output, step, version

# The system, the corpus, the seed, and the folders of the data, the hypotheses and the model.
ScoredRun = tuple[str, str, str, Input, Input, Input]


@version(2)
@step
def whisper(
    model: Input,
    data: Input,
    output: Output,
    *,
    split: Input,
    whisper_language: str = "",
    test_set: Sequence[str] = (),
    metric: str | None = None,
    language: str = "",
    device: str = "cpu",
) -> None:
    """Decode the dev and test sets with untrained Whisper."""
    from espnet_ext.scoring.tuning import metric_for
    from espnet_ext.text.cleaner import Cleaner
    from espnet_ext.whisper_baseline import Whisper, decode_with_whisper

    recogniser = Whisper(model, whisper_language or None, device)
    compared_on = metric_for(split, metric, language)
    decode_with_whisper(recogniser, data, Cleaner.read(split), test_set, compared_on, output)


@step
def boundaries(
    data: Input, features: Input, split: Input, output: Output, *, lexicon: Input | None = None
) -> None:
    """Train the small model that gives `align` its exact times. Without a lexicon, on letters."""
    from espnet_ext.alignment.boundary_training import examples_of, train_boundary_model
    from espnet_ext.data.manifests import read_manifests
    from espnet_ext.features.registry import read_features
    from espnet_ext.text.cleaner import Cleaner
    from espnet_ext.text.lexicon import Lexicon

    cleaner, rate = Cleaner.read(split), read_features(features).sample_rate
    words = (Lexicon.read(lexicon) if lexicon else Lexicon()).sounding(cleaner.letters)
    utterances = read_manifests(data / "train/cuts.jsonl.gz").utterances
    train_boundary_model(examples_of(utterances, rate, words, cleaner), rate).save(output)


@step
def export(
    method: str,
    corpus: str,
    search: Input,
    parts: Sequence[Input],
    output: Output,
    *,
    dev: Input | None = None,
) -> None:
    """Write a self-contained model folder. --dev shows whether the speech detector suits it."""
    from espnet_ext.model_folder import detector_suits, export_model

    export_model(method, corpus, search, list(parts), output, not dev or detector_suits(dev))


@version(2)
@step
def results(
    json_file: Output,
    markdown_file: Output,
    html_file: Output,
    *,
    run: Sequence[ScoredRun],
    baseline: str,
    control: Sequence[tuple[str, str]] = (),
    translation: Sequence[tuple[str, Input]] = (),
    pictures: Input | None = None,
    leaks: Sequence[Input] = (),
    unchecked: Sequence[str] = (),
    recipe: str = "",
    best_model: Input | None = None,
) -> None:
    """Write results.json, RESULTS.md and report.html.

    A --control names a system and the one that its gain counts from, in place of --baseline.
    An --unchecked model is one whose training data the leak filter cannot see.
    --recipe is a name such as custom/auto1, and --best-model a copy of the best model on dev.
    """
    from espnet_ext.data.leaks import LeakLog
    from espnet_ext.scoring.findings import findings_of
    from espnet_ext.scoring.markdown import results_markdown
    from espnet_ext.scoring.report import write_report
    from espnet_ext.scoring.results import Decoded, collect_results

    log = LeakLog()
    for entry in (entry for file in leaks for entry in read_json(file)):
        log.add(**entry)
    for model in unchecked:
        log.not_checked(f"what {model} was trained on")
    decoded = [Decoded(*each) for each in run]
    rows = collect_results(decoded, baseline, json_file.parent, dict(control), best_model)
    rows = [row | {"leaks": log.entries} for row in rows]
    write_json(json_file, rows)
    scores = {name: read_json(file) for name, file in translation}
    findings = findings_of(rows, json_file.parent, recipe, scores)
    write_lines(markdown_file, results_markdown(findings))
    write_report(html_file, rows, findings, sorted(pictures.glob("*.png")) if pictures else [])


@step
def summary(work_dirs: Sequence[Path]) -> None:
    """Print the best system on dev of each of several finished recipes."""
    from espnet_ext.scoring.summary import summary_lines

    print("\n".join(summary_lines(work_dirs)))
