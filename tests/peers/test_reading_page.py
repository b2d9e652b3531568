"""The page of a reading check, in Debian's Chromium."""

import numpy as np
import pytest

from espnet_ext.alignment.page import PAGE_RATE, reading_page
from espnet_ext.alignment.results import Reading, ReadWord
from espnet_ext.data.time_marks import Span

MARKUP = "<img/src=x/onerror=document.title='run'>"
WORDS = [
    ReadWord("the", "correct", "The ", Span("the", 0.2, 0.4, 1)),
    ReadWord("the", "repeated", "", Span("the", 0.6, 0.8, 1)),
    ReadWord("big", "skipped", f"big{MARKUP} "),
    ReadWord("cat", "misread", "cat,\n", Span("cat", 1.5, 1.9, 0), heard=MARKUP),
    ReadWord("sat", "not_reached", "sat."),
]


@pytest.fixture
def page(browser, tmp_path):
    samples = np.sin(np.arange(3 * PAGE_RATE, dtype=np.float32) / 9) / 4
    file, events = tmp_path / "page.html", []
    file.write_text(reading_page(MARKUP, Reading(WORDS, 3), np.split(samples, 3)))
    page = browser.new_page(offline=True, viewport={"width": 375, "height": 700})
    page.on("request", lambda request: events.append(request.url.partition(":")[0]))
    page.on("console", lambda message: events.append(message.text))
    page.goto(file.as_uri())
    yield page
    page.context.close()
    assert set(events) <= {"file", "data"}


def test_the_passage_is_marked_and_stays_text(page):
    assert page.locator("#passage .skipped .text").inner_text() == f"big{MARKUP}"
    assert page.locator("#passage .misread small").inner_text() == MARKUP
    assert page.title() == f"Reading check: {MARKUP}" and not page.locator("img").count()
    assert page.locator(".rate b").inner_text() == "35"
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_a_click_plays_just_that_word(page):
    page.locator("#passage .misread").click()
    page.locator(".playing").wait_for(state="detached")
    played = page.evaluate("[audio.played.start(0), audio.played.end(0), audio.paused]")
    assert played[0] == pytest.approx(1.46, abs=0.02) and 1.9 < played[1] < 2.5 and played[2]
