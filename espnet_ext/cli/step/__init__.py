"""The commands that a recipe's shell script puts in order."""

from espnet_ext.cli import LazyGroup

_STEPS = {
    "run-plan": "Run the steps that a recipe declares on standard input.",
    "check-lfmmi": "Check the configs and the engine.",
    "download": "Fetch a corpus.",
    "download-model": "Fetch a pretrained model.",
    "manifests": "Write Lhotse manifests for a known corpus.",
    "import-source": "Write Lhotse manifests for any data source.",
    "prepare": "Check, split and perturb a corpus.",
    "features": "Dump filterbanks and centroids.",
    "join-dumps": "Join the features that several jobs dumped.",
    "size-config": "Write the training config for the amount of speech.",
    "ivector-extractor": "Train an i-vector extractor.",
    "ivectors": "Dump i-vectors.",
    "lang": "Build the units, the denominator and the numerators.",
    "word-lm": "Estimate or import the word LM.",
    "train-lfmmi": "Train an acoustic network.",
    "graph": "Build the decoding graph.",
    "decode": "Tune on the dev set and decode the test sets.",
    "check-attention": "Check the configs of a recipe for attention models.",
    "log-mels": "Dump the features of the attention models.",
    "tokens": "Learn the characters or sentencepiece pieces.",
    "train": "Train an attention model, x-vectors, a TTS or an MT model.",
    "parallel-text": "Clean and split the sentence pairs for MT.",
    "translate": "Write n-best translations of a corpus's transcripts.",
    "select-labels": "Filter translations for speech translation.",
    "score-translation": "Find a speech translation model's BLEU and chrF.",
    "pseudo-label": "Transcribe dumped unlabelled speech.",
    "reconstruct": "Say dumped speech again with the TTS.",
    "decode-attention": "Tune on the dev set and decode the test sets.",
    "export": "Write a self-contained model folder.",
    "results": "Write results.json, RESULTS.md and report.html.",
    "summary": "Print the best system of each of several recipes.",
}
command = LazyGroup("step", __name__, _STEPS, "Run one step of a recipe.")
