"""BLEU and chrF, from sacrebleu."""

from collections.abc import Mapping
from typing import Any

from sacrebleu import BLEU, CHRF

from espnet_ext.progress import note

_LONGEST_MEAN_WORD = 12  # beyond it, the script has no spaces


def translation_scores(references: Mapping[str, str], texts: Mapping[str, str]) -> dict[str, Any]:
    truth, guesses = list(references.values()), [texts.get(key, "") for key in references]
    has_words = any(" " in text for text in truth) and (
        sum(map(len, truth)) < _LONGEST_MEAN_WORD * sum(len(text.split()) for text in truth)
    )
    bleu = BLEU(tokenize="13a" if has_words else "char", force=True)
    scores = {
        "bleu": bleu.corpus_score(guesses, [truth]).score,
        "chrf": CHRF().corpus_score(guesses, [truth]).score,
    }
    note(f"BLEU {scores['bleu']:.1f} and chrF {scores['chrf']:.1f} on {len(truth)} sentences")
    return scores | {"sentences": len(truth), "signature": str(bleu.get_signature())}
