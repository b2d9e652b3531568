"""The commands that a recipe's shell script puts in order."""

from espnet_ext.cli import LazyGroup

_STEPS = {
    "run-plan": "Run the steps that a recipe declares on standard input.",
    "check-gpu": "Check that torch can compute on this machine's GPU.",
    "check-lfmmi": "Check the configs and the engine.",
    "download": "Fetch a corpus.",
    "download-model": "Fetch a pretrained model.",
    "cut-encoder": "Take the layers that are used out of a pretrained speech model.",
    "cut-decoder": "Take Whisper's decoder, for rescoring.",
    "manifests": "Write Lhotse manifests for a known corpus.",
    "import-source": "Write Lhotse manifests for any data source.",
    "general-lexicon": "Add CMUdict to a corpus's lexicon.",
    "split": "Check, clean and split a corpus.",
    "prepare": "Filter and perturb a split corpus.",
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
    "label-lfmmi": "Transcribe unlabelled speech, and keep the surest transcripts.",
    "whisper": "Decode the test sets with Whisper.",
    "export": "Write a self-contained model folder.",
    "results": "Write results.json, RESULTS.md and report.html.",
    "summary": "Print the best system of each of several recipes.",
}
# Raise a step's version when it computes something else from the same inputs. It then runs again.
VERSIONS = {"manifests": 2, "import-source": 2, "cut-encoder": 2, "label-lfmmi": 2}
command = LazyGroup("step", __name__, _STEPS, "Run one step of a recipe.")
