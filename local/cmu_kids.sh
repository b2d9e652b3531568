# shellcheck shell=bash disable=SC2034
# Prepared by espnet_ext/corpora/cmu_kids.py.
variants=(cmu_kids)
can_download=false
has_lexicon=false
spoken=en
terms="CMU Kids is licensed by the LDC, as LDC97S63."
