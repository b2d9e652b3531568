# shellcheck shell=bash disable=SC2034
# Downloaded and prepared by espnet_ext/corpora/librispeech.py.
variants=(librispeech_100 librispeech_960)
can_download=true
has_lexicon=false
spoken=en
terms="LibriSpeech is OpenSLR 12, under CC BY 4.0."
