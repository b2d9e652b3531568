# shellcheck shell=bash disable=SC2034
# Downloaded and prepared by espnet_ext/corpora/speechocean762.py.
variants=(speechocean762_child speechocean762_adult)
can_download=true
has_lexicon=true
needs_cmudict=true # its own lexicon gives the test words away, so that serves only the training words
spoken=en
terms="speechocean762 is resource 101 at OpenSLR."
