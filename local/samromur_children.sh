# shellcheck shell=bash disable=SC2034
# Prepared by espnet_ext/corpora/samromur_children.py.
variants=(samromur_children)
can_download=false
has_lexicon=false
terms="Samrómur Children is under CC BY 4.0; the LDC has it as LDC2022S11."
