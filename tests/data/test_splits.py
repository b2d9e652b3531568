import random

import pytest

from espnet_ext.data.near_copies import SentenceIndex
from espnet_ext.data.splits import hold_out
from espnet_ext.data.utterance import Utterance


def corpus(speakers, prompts, seed):
    """Each speaker reads 12 of the prompts, a third of which differ from another in a word."""
    draw = random.Random(seed)
    texts = [["".join(draw.choices("abcdefgh", k=6)) for _ in range(7)] for _ in range(prompts)]
    for number in range(0, prompts - 1, 3):
        texts[number] = [*texts[number + 1][:-1], "other"]
    return [
        Utterance(f"{speaker}-{n}", "", text=" ".join(text), speaker=f"s{speaker}")
        for speaker in range(speakers)
        for n, text in enumerate(draw.sample(texts, 12))
    ]


def ids(utterances):
    return {each.id for each in utterances}


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("prompts", [30, 400])
@pytest.mark.parametrize("speakers", [[3, 4, 5, 6, 14], [6, 7, 20, 21]])
def test_a_split_stays_put_and_apart_as_the_corpus_grows(speakers, prompts, seed):
    whole, kept_ids, held_ids = corpus(max(speakers), prompts, seed), set(), set()
    for count in speakers:
        kept, held = hold_out(whole[: 12 * count], 0.1, kept_ids, held_ids)
        assert kept_ids <= ids(kept) and held_ids <= ids(held) and held
        assert not SentenceIndex(each.text for each in held).copied_by(each.text for each in kept)
        if speakers[0] >= 5:
            assert {each.speaker for each in kept}.isdisjoint(each.speaker for each in held)
        kept_ids, held_ids = ids(kept), ids(held)
        again = hold_out(whole[: 12 * count], 0.1, kept_ids, held_ids)
        assert tuple(map(ids, again)) == (kept_ids, held_ids)


def test_the_held_out_share_grows_with_the_corpus():
    whole = corpus(30, 100_000, 0)
    kept, held = hold_out(whole[:120], 0.1)
    assert len(held) == 12 and len(hold_out(whole, 0.1, ids(kept), ids(held)).held) == 36


def test_sentences_that_all_share_a_carrier_phrase_can_still_be_split():
    carrier = "now please listen carefully and then repeat after me the word"
    kept, held = hold_out([Utterance(f"u{n}", "", text=f"{carrier} w{n}") for n in range(50)], 0.1)
    assert (len(kept), len(held)) == (45, 5)
