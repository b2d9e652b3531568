# Little text leaves many words unseen, so the search may spell. With a lexicon it cannot.
based_on: ../../../TEMPLATE/lfmmi1/conf/lm.yaml
spell_rare_words: 1
