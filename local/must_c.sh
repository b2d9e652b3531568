# shellcheck shell=bash disable=SC2034
# Prepared by espnet_ext/corpora/must_c.py.
variants=(must_c_de must_c_es must_c_fr must_c_it must_c_nl must_c_pt must_c_ro must_c_ru must_c_zh)
can_download=false
has_lexicon=false
spoken=en
translated_into=("${1:+${1##*_}}") # $1 is the corpus
terms="MuST-C is given out by FBK."
