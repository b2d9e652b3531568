# shellcheck shell=bash disable=SC2034
# Downloaded and prepared by espnet_ext/corpora/festvox_ru.py.
variants=(festvox_ru)
can_download=true
spoken=ru
terms="The recordings are in Debian's package festvox-ru."
