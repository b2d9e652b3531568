"""The commands that a recipe's shell script puts in order."""

from espnet_ext.cli import LazyGroup

_STEPS = {
    "run-plan": "Run the steps that a recipe declares on standard input.",
    "check-lfmmi": "Check the configs and the engine.",
    "download": "Fetch a corpus.",
    "manifests": "Write Lhotse manifests for a known corpus.",
    "import-source": "Write Lhotse manifests for Kaldi directories or other manifests.",
    "prepare": "Check, split and perturb a corpus.",
    "features": "Dump filterbanks and centroids.",
    "ivector-extractor": "Train an i-vector extractor.",
    "ivectors": "Dump i-vectors.",
    "lang": "Build the units, the denominator and the numerators.",
    "word-lm": "Estimate or import the word LM.",
    "train-lfmmi": "Train an acoustic network.",
    "graph": "Build the decoding graph.",
    "decode": "Tune on the dev set and decode the test sets.",
    "check-fixmatch": "Check the configs.",
    "log-mels": "Dump the features of the attention models.",
    "tokens": "Learn the characters or sentencepiece pieces.",
    "train": "Train an attention model, x-vectors or a TTS.",
    "pseudo-label": "Transcribe dumped unlabelled speech.",
    "reconstruct": "Say dumped speech again with the TTS.",
    "decode-attention": "Tune on the dev set and decode the test sets.",
    "export": "Write a self-contained model folder.",
    "results": "Write results.json and RESULTS.md.",
}
command = LazyGroup("step", __name__, _STEPS, "Run one step of a recipe.")
