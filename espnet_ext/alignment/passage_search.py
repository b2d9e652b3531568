"""Finding a passage's words in speech that may skip, repeat, replace or add some.

It is a Viterbi search. Whatever is not a word of the passage is scored as the phones that a free
phone loop heard there, at a cost for each.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from espnet_ext.alignment.passage import PassageWord
from espnet_ext.alignment.relative_scores import IMPOSSIBLE, ONSET, PAUSE, SPEECH, Costs
from espnet_ext.lfmmi.transcripts import SILENCE, with_positions
from espnet_ext.lfmmi.units import Units
from espnet_ext.text.lexicon import Pronunciation

REACH = 2000  # the words before and after the best place that the search keeps open
_JUMP_COST_A_WORD = 0.002  # so that of two equal sentences, the nearer one is taken


class Visit(NamedTuple):
    """A word of the passage in the speech. Without `phones`, something else was said for it."""

    word: int
    phones: Pronunciation
    pdfs: np.ndarray  # (N, 2) of each phone: for its first frame, and for the others
    start: int  # frames, counted through all that the search was given
    end: int


class _Chains(NamedTuple):
    """A chain is one way to say a word, with a state for each phone."""

    of_word: np.ndarray  # (words + 1,) each word's first chain
    states: np.ndarray  # (chains + 1,) each chain's first state
    costs: np.ndarray  # (chains,)
    pdfs: np.ndarray  # (states, 2)


class _Tokens(NamedTuple):
    """The best way into each of some states. A link is a row of the history."""

    scores: np.ndarray
    links: np.ndarray


class PassageSearch:
    """Give it each stretch of speech in turn. No word lasts from one into the next."""

    def __init__(self, passage: Sequence[PassageWord], units: Units, costs: Costs) -> None:
        self._costs = costs
        ways = [list(_ways(passage, index, units, costs)) for index in range(len(passage))]
        flat = list(itertools.chain(*ways))
        self._phones = [phones for phones, _, _ in flat]
        self._chains = _Chains(
            np.cumsum([0, *map(len, ways)]),
            np.cumsum([0, *(len(pdfs) for _, pdfs, _ in flat)]),
            np.array([cost for _, _, cost in flat], float),
            np.array([pair for _, pdfs, _ in flat for pair in pdfs], np.int32).reshape(-1, 2),
        )
        # Before each word and after the last, a path is either pausing or saying something else.
        self._between = _no_tokens((2, len(passage) + 1))
        self._between.scores[0, 0] = 0
        self._history = np.zeros((1, 4), np.int64)  # the row before, a chain, its start and end
        self._frames = 0

    def advance(self, rows: np.ndarray) -> None:
        """`rows` are those of `RelativeScores`."""
        best = int(self._between.scores.max(0).argmax())
        first, last = max(best - REACH, 0), min(best + REACH, len(self._chains.of_word) - 1)
        for closed in (slice(first), slice(last + 1, None)):
            self._between.scores[:, closed], self._between.links[:, closed] = IMPOSSIBLE, 0
        history = _search(
            rows, self._frames, self._chains, first, last, self._costs, self._between, self._history
        )
        self._history = _in_use(history, self._between.links[:, first : last + 1])
        self._frames += len(rows)

    def best_path(self) -> list[Visit]:
        scores, chains = self._between.scores, self._chains
        unread = np.arange(scores.shape[1])[::-1]
        totals = scores - np.minimum(self._costs.skipped * unread, self._costs.stop)
        visits, row = [], self._between.links.flat[totals.argmax()]
        while row:
            row, chain, start, end = self._history[row].tolist()
            word = int(np.searchsorted(chains.of_word, chain, "right")) - 1
            pdfs = chains.pdfs[chains.states[chain] : chains.states[chain + 1]]
            visits.append(Visit(word, self._phones[chain], pdfs, start, end))
        return visits[::-1]


def _ways(
    passage: Sequence[PassageWord], index: int, units: Units, costs: Costs
) -> Iterator[tuple[Pronunciation, Sequence[tuple[int, int]], float]]:
    """The phones, pdfs and cost of each chain of a word. It may follow a pause or its neighbour."""
    variants = passage[index].pronunciations
    neighbours = passage[index - 1].pronunciations[:1] if index else []
    for phones in variants:
        lefts = SILENCE, *(each[-1] for each in neighbours)
        for pdfs in dict.fromkeys(_pdfs(units, left, phones) for left in lefts):
            yield phones, pdfs, 0.0
    fewest_phones = (min(map(len, variants), default=1) + 2) // 3
    yield (), [(ONSET, SPEECH)] * fewest_phones, costs.misread if variants else 0.0


def _pdfs(units: Units, left: str, phones: Pronunciation) -> tuple[tuple[int, int], ...]:
    placed = with_positions(phones, units.word_positions)
    own = map(units.unit, (left, *phones[:-1]), placed, strict=True)
    return tuple((2 * unit, 2 * unit + 1) for unit in own)


def _no_tokens(shape: tuple[int, ...]) -> _Tokens:
    return _Tokens(np.full(shape, IMPOSSIBLE), np.zeros(shape, np.int64))


@njit(cache=True)
def _in_use(history: np.ndarray, links: np.ndarray) -> np.ndarray:
    """The rows that `links` lead back to. It renumbers those in place."""
    is_used = np.zeros(len(history), np.bool_)
    is_used[0] = True
    for link in links.flat:
        is_used[link] = True
    for row in range(len(history) - 1, 0, -1):
        if is_used[row]:
            is_used[history[row, 0]] = True
    numbers, kept = np.cumsum(is_used) - 1, history[is_used]
    kept[:, 0] = numbers[kept[:, 0]]
    for own in links:
        own[:] = numbers[own]
    return kept


@njit(cache=True)
def _search(
    rows: np.ndarray,
    offset: int,
    chains: _Chains,
    first: int,
    last: int,
    costs: Costs,
    between: _Tokens,
    history: np.ndarray,
) -> np.ndarray:
    """Through the words from `first` to before `last`. Returns the longer history."""
    states, places, used = len(chains.pdfs), len(chains.of_word), len(history)
    inside = _Tokens(np.full(states, IMPOSSIBLE), np.zeros(states, np.int64))
    starts = np.zeros(states, np.int64)  # the frame at which each token entered its word
    ready = _Tokens(np.full(places, IMPOSSIBLE), np.zeros(places, np.int64))
    entries = _Tokens(np.full(places, IMPOSSIBLE), np.zeros(places, np.int64))
    for time in range(len(rows) + 1):
        if used + places > len(history):
            history = np.concatenate((history, np.empty((used + places, 4), np.int64)))
        used = _finish_words(
            chains, first, last, costs, inside, starts, between, ready, history, used, offset + time
        )
        if time < len(rows):
            _enter_words(first, last, costs, ready, entries)
            _go_on_between(rows[time], first, last, costs, ready, between)
            _go_on_inside(rows[time], offset + time, chains, first, last, entries, inside, starts)
    between.scores[0], between.links[0] = ready.scores, ready.links
    return history[:used]


@njit(cache=True, inline="always")
def _finish_words(
    chains: _Chains,
    first: int,
    last: int,
    costs: Costs,
    inside: _Tokens,
    starts: np.ndarray,
    between: _Tokens,
    ready: _Tokens,
    history: np.ndarray,
    used: int,
    time: int,
) -> int:
    """Put the best token before each word into `ready`. Returns the history's new length."""
    best_before = IMPOSSIBLE
    for place in range(first, last + 1):
        kind = int(between.scores[1, place] > between.scores[0, place])
        ready.scores[place] = between.scores[kind, place]
        ready.links[place] = between.links[kind, place]
        # A word's end that a jump would beat needs no row in the history.
        best, ending = max(ready.scores[place], best_before - 2 * costs.jump), -1
        if place > first:
            for chain in range(chains.of_word[place - 1], chains.of_word[place]):
                if inside.scores[chains.states[chain + 1] - 1] > best:
                    best, ending = inside.scores[chains.states[chain + 1] - 1], chain
        if ending >= 0:
            state = chains.states[ending + 1] - 1
            history[used] = inside.links[state], ending, starts[state], time
            ready.scores[place], ready.links[place] = best, used
            used += 1
        best_before = max(best_before, ready.scores[place])
    return used


@njit(cache=True, inline="always")
def _enter_words(first: int, last: int, costs: Costs, ready: _Tokens, entries: _Tokens) -> None:
    """The best way to each word: in order, over skipped words, by a jump, or from a later word."""
    near, near_link, far, far_link = IMPOSSIBLE, 0, IMPOSSIBLE, 0
    for place in range(first, last + 1):
        near, far = near - costs.skipped, far - _JUMP_COST_A_WORD
        if ready.scores[place] >= near:
            near, near_link = ready.scores[place], ready.links[place]
        if ready.scores[place] - costs.jump > far:
            far, far_link = ready.scores[place] - costs.jump, ready.links[place]
        entries.scores[place] = max(near, far)
        entries.links[place] = near_link if near >= far else far_link
    back, back_link = IMPOSSIBLE, 0
    for place in range(last, first - 1, -1):
        back -= costs.repeated_word
        if back > entries.scores[place]:
            entries.scores[place], entries.links[place] = back, back_link
        if ready.scores[place] - costs.repeated > back:
            back, back_link = ready.scores[place] - costs.repeated, ready.links[place]


@njit(cache=True, inline="always")
def _go_on_between(
    row: np.ndarray, first: int, last: int, costs: Costs, ready: _Tokens, between: _Tokens
) -> None:
    """Other speech may have pauses of its own."""
    staying = np.float64(row[PAUSE]), np.float64(max(row[SPEECH], row[PAUSE]))
    entering = row[PAUSE] - costs.pause, row[ONSET] - costs.inserted
    for kind in range(2):
        scores, links = between.scores[kind], between.links[kind]
        for place in range(first, last + 1):
            scores[place] += staying[kind]
            if ready.scores[place] + entering[kind] > scores[place]:
                scores[place] = ready.scores[place] + entering[kind]
                links[place] = ready.links[place]


@njit(cache=True, inline="always")
def _go_on_inside(
    row: np.ndarray,
    time: int,
    chains: _Chains,
    first: int,
    last: int,
    entries: _Tokens,
    inside: _Tokens,
    starts: np.ndarray,
) -> None:
    scores, links, pdfs = inside.scores, inside.links, chains.pdfs
    for word in range(first, last):
        for chain in range(chains.of_word[word], chains.of_word[word + 1]):
            score = entries.scores[word] - chains.costs[chain]
            link, start = entries.links[word], time
            for state in range(chains.states[chain], chains.states[chain + 1]):
                entering, staying = score + row[pdfs[state, 0]], scores[state] + row[pdfs[state, 1]]
                earlier = scores[state], links[state], starts[state]
                scores[state] = max(entering, staying)
                if entering > staying:
                    links[state], starts[state] = link, start
                score, link, start = earlier
