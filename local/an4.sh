# shellcheck shell=bash disable=SC2034
# Downloaded and prepared by espnet_ext/corpora/an4.py.
variants=(an4)
can_download=true
has_lexicon=true
spoken=en
terms="Carnegie Mellon University publishes AN4 at github.com/cmusphinx/an4."
