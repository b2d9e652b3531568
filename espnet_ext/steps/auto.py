"""The steps with which auto1 chooses what to train, and then which model to keep."""

from collections.abc import Sequence
from dataclasses import asdict
from statistics import fmean

from espnet_ext.config import based_on, load, read_yaml, require
from espnet_ext.files import read_json, write_json
from espnet_ext.runner.step_function import Config, Input, Output, step


@step
def choose_candidates(
    corpora: Sequence[Input],
    output: Output,
    *,
    train: Config,
    cases: Config,
    decode: Config,
    self_training: Config,
    least_unlabelled: float = 0.0,
    minutes: float,
    name: str = "",
    model: Input | None = None,
    language: str = "",
    whisper_set: Sequence[str] = (),
    device: str = "cpu",
) -> None:
    """Choose the systems that fit into so many minutes, and say how long they will take.

    The pretrained model is --name in the folder --model, or a Whisper for --name auto, or none.
    Self-training needs --least-unlabelled times as much untranscribed speech as transcribed.
    """
    from espnet_ext.attention.decode import AttentionDecodeConfig
    from espnet_ext.fine_tuning.candidates import (
        Planner,
        Wishes,
        unlabelled_share,
        whisper_may_know,
    )
    from espnet_ext.fine_tuning.costs import ModelSize, measure_speed

    settings, search = read_yaml(train), load(AttentionDecodeConfig, decode)
    require(settings.get("passes", 0) > 0, f"{train} must give `passes`")
    if_new = based_on(settings, read_yaml(cases).get("new_language", {}))["passes"]
    may_be_known = not name or whisper_may_know(language)
    self_trains = unlabelled_share(corpora[0]) > least_unlabelled
    further = read_yaml(self_training) if self_trains else {}
    wishes = Wishes(
        passes=settings["passes"] if may_be_known else if_new,
        most_passes=max(settings["passes"], if_new),
        self_training_passes=further.get("passes", 0),
        unlabelled_ratio=further.get("fixmatch_conf", {}).get("unlabelled_ratio", 1),
        trials=len(search.ctc_weights) * (1 + len(search.lm_weights)),
        tuning_utterances=search.tuning_utterances,
        has_untrained=may_be_known,
    )
    planner = Planner(corpora, whisper_set, wishes, measure_speed(device), 60 * minutes)
    if model:
        chosen = planner.with_model(name, ModelSize.read(model))
    elif name:
        chosen = planner.with_best_whisper(device != "cpu")
    else:
        chosen = planner.from_scratch(self_trains)
    write_json(output, asdict(chosen))


@step
def best_model(
    output: Output,
    *,
    corpus: str,
    run: Sequence[tuple[str, Input, Input]],
    candidates: Input,
    for_aligning: Sequence[Input] = (),
) -> None:
    """Copy the model that does best on dev. A run is a system, its search.json and its model.

    --candidates is not read. As an input, it stops a run whose choice of candidates is stale.
    Untrained Whisper gets the files --for-aligning, which the other models have already.
    """
    from espnet_ext.model_folder import copy_model, export_model
    from espnet_ext.scoring.results_file import WHISPER, best_on_dev, dev_rate

    rows = []
    for system, search, model in run:
        choice = read_json(search)
        rows.append(choice | {"system": system, "metric": choice["dev_metric"]})
        rows[-1] |= {"search": search, "model": model}
    means = [
        row | {f"dev_{row['metric']}": fmean(map(dev_rate, _seeds_of(row["system"], rows)))}
        for row in rows
    ]
    best = min(_seeds_of(best_on_dev(means)["system"], rows), key=dev_rate)
    if best["system"] == WHISPER:
        export_model(WHISPER, corpus, best["search"], [best["model"], *for_aligning], output)
    else:
        copy_model(best["model"], output)


def _seeds_of(system: str, rows: list[dict]) -> list[dict]:
    return [row for row in rows if row["system"] == system]
