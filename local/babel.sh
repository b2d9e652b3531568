# shellcheck shell=bash disable=SC2034
# Prepared by espnet_ext/corpora/babel.py.
variants=(babel_ht babel_vi)
can_download=false
has_lexicon=false
terms="Babel is licensed by the LDC."
