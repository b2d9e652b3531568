"""report.html in Debian's Chromium."""

import re
import shutil
from datetime import date

import pytest
from matplotlib.figure import Figure

from espnet_ext.files import write_json
from tests.scoring.scored_work import ScoredWork, work_with

MARKUP = ['<script>document.title="run"</script>', "<img/src=x/onerror=alert(1)>", "{{7*7}}"]
PHONE = {"width": 375, "height": 700}


@pytest.fixture
def show(browser):
    """Opens a work folder's report. Any request for more than the file fails the test."""
    events = []

    def open_report(work, **options):
        page = browser.new_page(offline=True, **options)
        page.on("request", lambda request: events.append(request.url.partition(":")[0]))
        page.on("console", lambda message: events.append(message.text))
        page.goto((work.exp / "report.html").as_uri())
        return page

    yield open_report
    for context in browser.contexts:
        context.close()
    assert events.count("file") == 1 and set(events) <= {"file", "data"}


@pytest.fixture(scope="module")
def fixmatch(tmp_path_factory):
    """The best on dev is not the best on test, and every system goes on from a base model."""
    work = ScoredWork(tmp_path_factory.mktemp("fixmatch"), "cer")
    work.add_corpus(test_sets=("test_adult", "test_child"))
    work.add_system("supervised", 14, 20, 60)
    work.add_system("self_training", 12, 19, 20)
    work.add_system("fixmatch_chain", 11, 19.5, 30)
    work.add_system("chain_static_weak@0.5", 9, 10, 10)
    work.add_system("chain_static_weak@0.9", 13, 30, 30)
    work.add_system("whisper", 25, 40, 90)
    work.add_training("base/toy", range(200, 1001, 200))
    work.add_training("supervised/toy", [150], "base/toy", 0.9)
    work.add_training("self_training/toy", [150], "base/toy", 0.7, agreement=0.9, empty=0)
    work.add_training("fixmatch_chain/toy", [150], "base/toy", 0.5, agreement=0.8, accepted=0.6)
    (pictures := work.root / "pictures").mkdir()
    Figure((8, 6)).savefig(pictures / "accepted1.png")
    work.score("supervised", "--recipe=an4/fixmatch1", f"--pictures={pictures}")
    return work


def table_under(page, heading):
    rows = page.locator(f"h3:text-is('{heading}') + div tr").all()
    return [row.locator("th, td").all_inner_texts() for row in rows]


def test_the_first_screen_gives_the_verdict_and_says_what_the_run_was(show, fixmatch):
    page = show(fixmatch, viewport={"width": 1200, "height": 600})
    verdict = page.get_by_role("region", name="Verdict")
    box, text = verdict.bounding_box(), verdict.inner_text()
    assert box["y"] + box["height"] < 600
    assert text.startswith("Use fixmatch_chain. Its model is exp/fixmatch_chain/toy/model")
    assert re.search(r"On test_adult, .* baseline, supervised. The gain is not significant", text)
    assert re.search(r"On test_child, .* The gain is significant.*95% interval.*p = 0.00", text)
    scored = date.fromtimestamp((fixmatch.exp / "report.html").stat().st_mtime)
    facts = f"an4/fixmatch1, scored on {scored}. Corpus toy: 25 min of transcribed training speech"
    assert facts in page.inner_text("header")
    names = ["supervised", "self_training", "fixmatch_chain", "<view>_<prefix>_<from>@…", "whisper"]
    assert page.locator("dt").all_inner_texts() == names


@pytest.mark.parametrize("viewport", [PHONE, {"width": 1200, "height": 800}])
def test_bars_share_a_scale_and_the_shortest_on_dev_is_the_chosen(show, fixmatch, viewport):
    page = show(fixmatch, viewport=viewport)
    rates = map(float, page.locator(".bar .value").all_inner_texts())
    widths = [bar.bounding_box()["width"] for bar in page.locator(".rate").all()]
    scales = [width / rate for width, rate in zip(widths, rates, strict=True)]
    assert scales == pytest.approx([scales[0]] * 12, rel=0.02) and max(widths) > 250
    dev = page.locator(".bars").first
    names = [bar.locator("span").first.inner_text() for bar in dev.locator(".bar").all()]
    assert dev.inner_text().startswith("dev: CER %") and min(widths[:4]) == widths[2]
    assert names == ["supervised baseline", "self_training", "fixmatch_chain chosen", "whisper"]


def test_stars_sweeps_and_a_whisper_row(show, fixmatch):
    page = show(fixmatch)
    comparison = table_under(page, "CER % by system")
    stars = {system: ["*" in cell for cell in cells[:2]] for system, *cells in comparison}
    assert stars["fixmatch_chain"] == [False, True] and stars["whisper"] == [True, True]
    header, line = table_under(page, "Sweep: CER % on test_child, and on dev in brackets")
    assert header == ["variant", "0.5", "0.9"] and line[0] == "chain_static_weak"
    assert line[1].endswith("(9.0)") and line[2].endswith("(13.0)")


@pytest.mark.parametrize(
    ("metric", "unit", "errors", "heard"),
    [("wer", "words", ["60", "0", "0"], "abx"), ("cer", "characters", ["0", "0", "60"], "x")],
)
def test_errors_are_counted_in_the_metrics_unit(show, tmp_path, metric, unit, errors, heard):
    work = ScoredWork(tmp_path, metric).add_corpus(words=["ab"])
    work.add_system("mono", 30, 30)
    (row,) = work.score("mono")
    page = show(work)
    header, line = table_under(page, f"Details: errors in {unit}")
    assert header[3] == unit and line[4:7] == errors
    assert page.locator("#errors h4").all_inner_texts() == [
        "Worst utterances",
        f"Commonest errors in {unit}",
    ]
    assert page.locator(".confusions td").all_inner_texts()[1:] == [heard, "60"]
    for group, count in (("age", 2), ("speaker", 10)):
        _, *lines = table_under(page, f"test: {metric.upper()} % by {group}")
        assert sum(float(rate) for _, rate in lines) / count == pytest.approx(row[metric], abs=0.1)


def test_a_short_training_goes_on_from_its_base_model(show, fixmatch):
    page = show(fixmatch)
    legend = page.locator("#curves .legend li").all_inner_texts()
    assert legend == ["base", "supervised", "self_training", "fixmatch_chain"]
    base, *later = line_spans(page)
    assert later == [pytest.approx((1000, 1150), abs=5)] * 3
    assert base == pytest.approx((200, 1000), abs=5)


def test_an_adapted_model_starts_after_all_the_trainings_before_it(show, tmp_path):
    work = work_with(tmp_path, scratch=(50, 50), st_transfer=(40, 40))
    work.add_training("scratch/toy", [500, 1000])
    work.add_training("asr/source", [400])
    work.add_training("st/st_transfer", [200], "asr/source")
    work.add_training("st_transfer/toy", [200, 400], "st/st_transfer")
    work.score("scratch")
    spans = line_spans(show(work))
    assert spans == [pytest.approx((500, 1000), abs=5), pytest.approx((800, 1000), abs=5)]


def line_spans(page):
    """The updates at which each line of the first chart starts and ends, read off its axis."""
    chart = page.locator("#curves svg").first
    centre = "text => { const box = text.getBBox(); return box.x + box.width / 2 }"
    zero, thousand = (chart.get_by_text(x, exact=True).first.evaluate(centre) for x in ("0", "1k"))
    extent = "path => { const box = path.getBBox(); return [box.x, box.x + box.width] }"
    lines = chart.locator("path[clip-path][style*='stroke-width: 1.5']").all()
    return [
        tuple(1000 * (x - zero) / (thousand - zero) for x in line.evaluate(extent))
        for line in lines
    ]


def test_diagnostics_are_explained_and_only_reconstructions_are_accepted(show, fixmatch):
    page = show(fixmatch)
    charts = page.locator("#diagnostics figure")
    assert charts.count() == 3 and "accepted" not in " ".join(charts.all_inner_texts()).lower()
    assert all(len(text.split()) > 8 for text in charts.locator(".quiet").all_inner_texts())
    assert "An accepted reconstruction is" in page.inner_text("#diagnostics")
    assert page.locator("#diagnostics img").evaluate("image => image.naturalWidth") == 800


def test_a_useless_bleu_gets_a_comment(show, tmp_path):
    work, options = work_with(tmp_path, st_only=(40, 40)), []
    for name, bleu in {"MT": 33.9, "ST": 0.7}.items():
        scores = {"bleu": bleu, "chrf": 20, "sentences": 56, "references": "human"}
        write_json(tmp_path / name, scores)
        options += ["--translation", f"{name} of toy", tmp_path / name]
    work.score("asr_transfer", *options)
    comment = show(work).get_by_text("hardly translates").inner_text()
    assert "ST of toy" in comment and "MT of toy" not in comment


def test_on_a_phone_the_page_fits_and_the_charts_labels_are_legible(show, fixmatch):
    page = show(fixmatch, viewport=PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    pixels = "all => all.map(x => parseFloat(getComputedStyle(x).fontSize) * x.getScreenCTM().a)"
    assert min(page.eval_on_selector_all("svg text", pixels)) >= 12


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_stands_out_in_both_themes(show, fixmatch, scheme):
    page = show(fixmatch, color_scheme=scheme)

    def luminance(selector, key):
        colour = page.locator(selector).first.evaluate(f"x => getComputedStyle(x).{key}")
        channels = [(int(value) / 255) ** 2.2 for value in re.findall(r"\d+", colour)]
        return sum(weight * value for weight, value in zip((0.2126, 0.7152, 0.0722), channels))

    assert (luminance("body", "backgroundColor") < 0.1) == (scheme == "dark")
    for text, key, behind in [
        (".verdict li", "color", ".verdict"),
        (".quiet", "color", "body"),
        (".pair.substitute > :last-child", "color", ".pair.substitute"),
        ("svg text", "fill", "body"),
    ]:
        darker, lighter = sorted([luminance(text, key), luminance(behind, "backgroundColor")])
        assert (lighter + 0.05) / (darker + 0.05) > 4.5, text


def test_when_whisper_wins_the_page_says_so_and_shows_its_errors(show, tmp_path):
    work = work_with(tmp_path, whisper=(20, 20), fine_tuned=(40, 40))
    work.score("whisper", work.copy_best_model())
    page = show(work)
    verdict = page.inner_text(".verdict")
    assert verdict.startswith("Use untrained Whisper. Its model is exp/best/model")
    assert "Training did not help" in verdict
    assert page.locator("#errors h3").all_inner_texts() == ["whisper on test"]


def test_audio_is_in_the_page_and_each_player_has_a_name(show, tmp_path):
    work = work_with(tmp_path, mono=(1, 1))
    work.score("mono")
    shutil.rmtree(tmp_path / "audio")
    players = show(work).get_by_label(re.compile(r"Recording of u\d\d"))
    play = "async audio => { audio.muted = true; await audio.play(); return audio.duration }"
    assert players.count() == 2 and players.first.evaluate(play) > 0.5


def test_audio_that_was_moved_before_scoring_leaves_the_text(show, tmp_path):
    work = work_with(tmp_path, mono=(1, 1))
    (tmp_path / "audio").rename(tmp_path / "moved")
    work.score("mono")
    page = show(work)
    assert page.locator("audio").count() == 0 and page.locator(".pair.substitute").count() == 2
    assert page.get_by_text("its audio was moved").count() == 2


@pytest.mark.parametrize("metric", ["wer", "cer"])
def test_right_to_left_text_runs_from_the_right_in_whole_words(show, tmp_path, metric):
    words = ["مرحبا", "كتاب", "مدرسة"]
    work = ScoredWork(tmp_path, metric).add_corpus(words=words)
    work.add_system("mono", 10, 10)
    work.score("mono")
    said = show(work).locator(".utterance").first.locator(".pair > :first-child")
    places = [word.bounding_box()["x"] for word in said.all()]
    assert len(places) == 5 and places == sorted(places, reverse=True)
    assert set(said.all_inner_texts()) <= set(words)


def test_users_text_stays_text(show, tmp_path):
    work = ScoredWork(tmp_path).add_corpus("<b>corpus", words=MARKUP, speakers=["<b>0", "<b>1"])
    work.add_system("transfer_<b>$x", 30, 30, corpus="<b>corpus")
    work.add_training("transfer_<b>$x/<b>corpus", [1, 2])
    work.score("mono", "--recipe=<b>recipe")
    page = show(work)
    text = page.inner_text("body")
    assert all(word in text for word in [*MARKUP, "<b>1", "<b>corpus", "<b>recipe", "_<b>$x"])
    assert page.locator("script, b, img").count() == 0
    assert page.title() == "Recognition results: <b>corpus"
