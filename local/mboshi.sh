# shellcheck shell=bash disable=SC2034
# Downloaded and prepared by espnet_ext/corpora/mboshi.py.
variants=(mboshi)
can_download=true
spoken=mdw
translated_into=(fr)
terms="Its makers offer Mboshi for research, at github.com/besacier/mboshi-french-parallel-corpus."
