"""BLEU and chrF, from sacrebleu."""

from collections.abc import Mapping
from typing import Any

from sacrebleu import BLEU, CHRF

from espnet_ext.progress import note
from espnet_ext.text.scripts import lacks_word_boundaries


def translation_scores(references: Mapping[str, str], texts: Mapping[str, str]) -> dict[str, Any]:
    truth, guesses = list(references.values()), [texts.get(key, "") for key in references]
    bleu = BLEU(tokenize="char" if lacks_word_boundaries(truth) else "13a", force=True)
    scores = {
        "bleu": bleu.corpus_score(guesses, [truth]).score,
        "chrf": CHRF().corpus_score(guesses, [truth]).score,
    }
    note(f"BLEU {scores['bleu']:.1f} and chrF {scores['chrf']:.1f} on {len(truth)} sentences")
    return scores | {"sentences": len(truth), "signature": str(bleu.get_signature())}
