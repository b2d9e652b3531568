# shellcheck shell=bash disable=SC2034
# Prepared by espnet_ext/corpora/cslu_kids.py.
variants=(cslu_kids)
can_download=false
has_lexicon=false
spoken=en
terms="CSLU Kids is licensed by the LDC, as LDC2007S18."
