"""From raw translations to the labels that speech translation trains on."""

from collections.abc import Mapping
from pathlib import Path

from espnet_ext.config import require
from espnet_ext.data.leaks import HeldOut, LeakLog
from espnet_ext.data.tables import read_table, write_table
from espnet_ext.files import write_json
from espnet_ext.progress import note
from espnet_ext.st_transfer.bleu import translation_scores
from espnet_ext.st_transfer.config import LabelConfig
from espnet_ext.st_transfer.nbest import Label, NBest, write_nbest
from espnet_ext.text.cleaner import Cleaner


def select_labels(
    raw: NBest | None,
    human: Mapping[str, str],
    source: Path,
    target: Path,
    config: LabelConfig,
    output: Path,
    log: LeakLog,
) -> None:
    """Write train.nbest, dev.nbest, dev.references and scores.json.

    `source` is a prepared corpus and `target` a split one. Without `raw`, the `human` translations
    are the labels.
    """
    cleaner, held_out = Cleaner.read(target), HeldOut(target).sentences
    given = {key: [Label(0.0, text)] for key, text in human.items()} if raw is None else raw
    train, dev = (_cleaned(given, source / part, cleaner) for part in ("train", "dev"))
    total = len(read_table(source / "train/text"))
    untranslated = total - len(train)

    # A paraphrase of a test sentence is a leak too, so an utterance goes with all its labels.
    def is_leak(key: str) -> bool:
        texts = [human.get(key, ""), *(label.text for label in train[key])]
        return any(text in held_out for text in texts)

    route = f"translated utterances of {source.name}"
    train = {key: train[key] for key in log.filtered(route, train, is_leak, str)}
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
    references = {key: cleaner.as_transcript(human.get(key, "")) for key in dev}
    references = {key: text for key, text in references.items() if text}
    best = {key: own[0].text for key, own in dev.items()}
    write_table(output / "dev.references", references or best)
    scores = translation_scores(references, best) if references and raw is not None else {}
    write_json(output / "scores.json", scores | {"references": "human" if references else "MT"})


def most_confident(labels: NBest, drop_share: float) -> NBest:
    """Equal scores are kept or dropped together, so no human translation is dropped."""
    scores = sorted(own[0].score for own in labels.values())
    lowest = scores[int(drop_share * len(scores))] if scores else 0
    return {key: own for key, own in labels.items() if own[0].score >= lowest}


def _cleaned(labels: NBest, part: Path, cleaner: Cleaner) -> NBest:
    """Translations that differed only in punctuation become one."""
    cleaned = {}
    for key in read_table(part / "text"):
        scores: dict[str, float] = {}
        for score, text in labels.get(key, []):
            scores.setdefault(cleaner.as_transcript(text), score)
        if own := [Label(score, text) for text, score in scores.items() if text]:
            cleaned[key] = own
    return cleaned
