# shellcheck shell=bash disable=SC2034
# Prepared by espnet_ext/corpora/commonvoice.py.
variants=(commonvoice_en commonvoice_fr commonvoice_mn commonvoice_nl commonvoice_pt commonvoice_zh)
can_download=false
has_lexicon=false
terms="Mozilla gives out Common Voice under CC0, to those who sign in."
