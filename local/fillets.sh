# shellcheck shell=bash disable=SC2034
# Downloaded and prepared by espnet_ext/corpora/fillets.py.
variants=(fillets_cs fillets_nl)
can_download=true
has_lexicon=false
translated_into=(cs nl)
terms="Fish Fillets NG is under the GPL, version 2."
