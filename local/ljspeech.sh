# shellcheck shell=bash disable=SC2034
# Downloaded and prepared by espnet_ext/corpora/ljspeech.py.
variants=(ljspeech)
can_download=true
has_lexicon=false
spoken=en
terms="LJ Speech is in the public domain."
