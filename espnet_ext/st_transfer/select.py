"""From raw translations to the labels that speech translation trains on."""

from collections.abc import Mapping
from pathlib import Path

from espnet_ext.config import require
from espnet_ext.data.leaks import HeldOutSentences
from espnet_ext.data.tables import read_table, write_table
from espnet_ext.errors import examples
from espnet_ext.files import write_json
from espnet_ext.progress import note, warn
from espnet_ext.st_transfer.bleu import translation_scores
from espnet_ext.st_transfer.config import LabelConfig
from espnet_ext.st_transfer.nbest import Label, NBest, write_nbest
from espnet_ext.text.style import Style


def select_labels(
    raw: NBest | None,
    human: Mapping[str, str],
    source: Path,
    target: Path,
    config: LabelConfig,
    output: Path,
) -> None:
    """Write train.nbest, dev.nbest, dev.references and scores.json.

    `source` and `target` are prepared corpora. Without `raw`, the `human` translations are labels.
    """
    style = Style(read_table(target / "train/text").values())
    given = {key: [Label(0.0, text)] for key, text in human.items()} if raw is None else raw
    train, dev = (_styled(given, source / part, style) for part in ("train", "dev"))
    total, held_out = len(read_table(source / "train/text")), HeldOutSentences.of(target)
    untranslated = total - len(train)
    # A paraphrase of a test sentence is a leak too, so an utterance goes with all its labels.
    leaked = [
        key
        for key, own in train.items()
        if human.get(key, "") in held_out or any(label.text in held_out for label in own)
    ]
    if leaked:
        warn(
            f"{len(leaked)} source utterances translate to dev or test sentences of the target, "
            f"and are left out: {examples(leaked, 3)}"
        )
        train = _without(train, leaked)
    kept = most_confident(train, config.drop_share)
    require(
        bool(kept and dev),
        f"no {'dev' if kept else 'training'} utterance of {source} has a usable translation; "
        "do the translations have its ids?",
    )
    write_nbest(output / "train.nbest", {key: own[: config.top_n] for key, own in kept.items()})
    write_nbest(output / "dev.nbest", dev)
    note(
        f"{len(kept)} of {total} utterances are labelled; {untranslated} have no usable "
        f"translation, and {len(train) - len(kept)} too little confidence"
    )
    references = {key: text for key in dev if (text := style(human.get(key, "")))}
    best = {key: own[0].text for key, own in dev.items()}
    write_table(output / "dev.references", references or best)
    scores = translation_scores(references, best) if references and raw is not None else {}
    write_json(output / "scores.json", scores | {"references": "human" if references else "MT"})


def most_confident(labels: NBest, drop_share: float) -> NBest:
    """Equal scores share their fate, so no human translation is dropped."""
    scores = sorted(own[0].score for own in labels.values())
    lowest = scores[int(drop_share * len(scores))] if scores else 0
    return {key: own for key, own in labels.items() if own[0].score >= lowest}


def _styled(labels: NBest, part: Path, style: Style) -> NBest:
    """Translations that differed only in punctuation become one."""
    styled = {}
    for key in read_table(part / "text"):
        scores: dict[str, float] = {}
        for score, text in labels.get(key, []):
            scores.setdefault(style(text), score)
        if own := [Label(score, text) for text, score in scores.items() if text]:
            styled[key] = own
    return styled


def _without(labels: NBest, keys: list[str]) -> NBest:
    unwanted = set(keys)
    return {key: own for key, own in labels.items() if key not in unwanted}
