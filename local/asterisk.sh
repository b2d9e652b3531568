# shellcheck shell=bash disable=SC2034
# Downloaded and prepared by espnet_ext/corpora/asterisk.py.
variants=(asterisk_en asterisk_es asterisk_fr asterisk_it asterisk_ru)
can_download=true
has_lexicon=false
translated_into=(en es fr it ru)
terms="The Asterisk prompts are under CC BY-SA 3.0 or CC BY 3.0."
