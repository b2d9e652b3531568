"""The last steps of every recipe: the Whisper baseline, model folders and results."""

from collections.abc import Sequence
from pathlib import Path

from espnet_ext.files import read_json, write_json, write_lines
from espnet_ext.runner.step_function import Input, Output, step

# The system, the corpus, the seed, and the folders of the data, the hypotheses and the model.
ScoredRun = tuple[str, str, str, Input, Input, Input]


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
def export(method: str, corpus: str, search: Input, parts: Sequence[Input], output: Output) -> None:
    """Write a self-contained model folder."""
    from espnet_ext.model_folder import export_model

    export_model(method, corpus, search, list(parts), output)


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
) -> None:
    """Write results.json, RESULTS.md and report.html.

    A --control names a system and the one that its gain counts from, in place of --baseline.
    An --unchecked model is one whose training data the leak filter cannot see.
    """
    from espnet_ext.data.leaks import LeakLog
    from espnet_ext.scoring.markdown import results_markdown
    from espnet_ext.scoring.report import write_report
    from espnet_ext.scoring.results import Decoded, collect_results
    from espnet_ext.scoring.tables import detail_tables, main_tables

    log = LeakLog()
    for entry in (entry for file in leaks for entry in read_json(file)):
        log.add(**entry)
    for model in unchecked:
        log.not_checked(f"what {model} was trained on")
    decoded = [Decoded(*each) for each in run]
    rows = collect_results(decoded, baseline, json_file.parent, dict(control))
    rows = [row | {"leaks": log.entries} for row in rows]
    write_json(json_file, rows)
    scores = {name: read_json(file) for name, file in translation}
    main, details = list(main_tables(rows, scores)), list(detail_tables(rows))
    write_lines(markdown_file, results_markdown(main + details))
    write_report(
        html_file, rows, (main, details), sorted(pictures.glob("*.png")) if pictures else []
    )


@step
def summary(work_dirs: Sequence[Path]) -> None:
    """Print the best system on dev of each of several finished recipes."""
    from espnet_ext.scoring.verdict import summary_lines

    print("\n".join(summary_lines(work_dirs)))
