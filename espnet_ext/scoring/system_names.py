"""What each system's name means, in one sentence."""

from collections.abc import Iterable

_MEANINGS = {
    "whisper": "Whisper, without any training.",
    # auto1
    "fine_tuned": "A pretrained recogniser, fine-tuned on the transcribed speech.",
    "self_trained": (
        "The fine-tuned recogniser, trained further on its own transcripts of the untranscribed "
        "speech."
    ),
    # lfmmi1
    "mono": "An LF-MMI model, trained from scratch on this corpus alone.",
    "multitask": "One LF-MMI model of all corpora, with shared layers and a head for each.",
    "transfer_<source>": "An LF-MMI model of the corpus {source}, adapted to this corpus.",
    "mltl": "A multi-task model of all corpora, adapted to this corpus.",
    "mltl_olo": "A multi-task model of all the other corpora, adapted to this corpus.",
    "pooled": "A model of all corpora with one head for them all, adapted to this corpus.",
    "fixmatch": (
        "An LF-MMI model that learns to hear under heavy masks what a slow copy of itself hears "
        "in untranscribed speech."
    ),
    "continued": "The control for untranscribed speech: equal updates, without that speech.",
    # lfmmi1 and fixmatch1
    "self_training": "A model trained further on its own transcripts of the untranscribed speech.",
    # fixmatch1
    "supervised": "An attention recogniser, trained on the transcribed speech alone.",
    "fixmatch_specaug": (
        "FixMatch: on untranscribed speech, the model learns to predict under heavy masks what it "
        "predicts under light ones."
    ),
    "fixmatch_chain": (
        "FixMatch: on untranscribed speech, the model learns to predict under heavy masks what it "
        "predicts from a text-to-speech reconstruction."
    ),
    "oracle": (
        "Trained on the true transcripts of the untranscribed speech, so it shows the most that "
        "could be gained and is never chosen."
    ),
    # st_transfer1
    "scratch": "An attention recogniser, trained from scratch on this corpus alone.",
    "asr_transfer": "A recogniser of the source language, fine-tuned on this corpus.",
    "st_transfer": (
        "A recogniser of the source language, trained to translate that speech into this "
        "language, then fine-tuned on this corpus."
    ),
    "st_only": (
        "A model trained from scratch to translate the source speech into this language, then "
        "fine-tuned on this corpus."
    ),
    "st_enhanced": (
        "A recogniser of both languages, trained to translate the source speech into this "
        "language, then fine-tuned on this corpus."
    ),
    # Sweeps
    "<view>_<prefix>_<from>@…": (
        "FixMatch with that weak view, a static or dynamic prefix decoded from the original "
        "speech or the weak view, and the threshold after the @."
    ),
    "top_n@…": "st_transfer, with the number after the @ of translations for each utterance.",
    "drop_share@…": "st_transfer, without the least confident translations: the share after the @.",
    "labels@…": "st_transfer, with translations by people, or by a trained or pretrained model.",
}


def meanings_of(systems: Iterable[str]) -> dict[str, str]:
    """A sweep gets one entry. A system that a user added gets none."""
    meanings = {}
    for system in systems:
        variant, is_swept, _ = system.partition("@")
        if system.startswith("transfer_"):
            source = system.removeprefix("transfer_")
            meanings[system] = _MEANINGS["transfer_<source>"].format(source=source)
        elif is_swept:
            is_fixmatch = variant.startswith(("specaug_", "chain_"))
            name = "<view>_<prefix>_<from>@…" if is_fixmatch else f"{variant}@…"
            meanings[name] = _MEANINGS.get(name, "")
        else:
            meanings[system] = _MEANINGS.get(system, "")
    return {name: meaning for name, meaning in meanings.items() if meaning}
