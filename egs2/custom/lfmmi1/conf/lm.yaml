# Little text leaves many words unseen, so the search may spell. With a lexicon it cannot.
order: 3
spell_rare_words: 1
