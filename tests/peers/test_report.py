"""report.html in Debian's Chromium."""

import shutil

from playwright.sync_api import sync_playwright

from espnet_ext.data.tables import read_table, write_table
from espnet_ext.files import write_json
from espnet_ext.scoring.tuning import write_choice
from tests.speech import write_kaldi_dir
from tests.toy_work import step

HOSTILE = '<script>document.title="run"</script> <img/src=x/onerror=alert(1)> {{7*7}}'
_FLAGS = (
    "disable-background-networking disable-component-update disable-sync disable-quic no-first-run"
)


def test_the_report_works_offline_plays_audio_and_keeps_text_as_text(tmp_path):
    for seed, part in enumerate(["train", "dev", "test"]):
        write_kaldi_dir(tmp_path / "kaldi" / part, 8, 2, seed)
    references = read_table(tmp_path / "kaldi/test/text") | {"u2-000": HOSTILE}
    write_table(tmp_path / "kaldi/test/text", references)
    write_table(
        tmp_path / "kaldi/test/utt2spk", {key: f"<b>{n % 2}" for n, key in enumerate(references)}
    )
    (tmp_path / "kaldi/test/spk2age").write_text("<b>0 6\n<b>1 7\n")
    step("import-source", tmp_path / "kaldi", tmp_path / "manifests")
    step("split", tmp_path / "manifests", tmp_path / "split")
    step("prepare", tmp_path / "split", tmp_path / "data")
    exp, runs = tmp_path / "exp", []
    for system, wrong in {"weak": 6, "strong": 2}.items():
        own = exp / system / "toy"
        write_table(
            own / "decode/test/text", references | dict.fromkeys(list(references)[:wrong], "ab")
        )
        write_choice(own / "decode", {}, {"wer": wrong, "cer": wrong}, "wer")
        epochs = [
            {"train/total_count": n, "train/loss": wrong / n, "train/accepted": 0.5} for n in (1, 2)
        ]
        write_json(own / "train/history.json", epochs)
        (own / "model").mkdir()
        runs += ["--run", system, "toy", "", tmp_path / "data", own / "decode", own / "model"]
    step(
        "results",
        "--baseline=weak",
        *runs,
        exp / "results.json",
        exp / "RESULTS.md",
        exp / "report.html",
    )
    alone = shutil.copy(exp / "report.html", tmp_path / "alone.html")
    shutil.rmtree(tmp_path / "kaldi")

    with sync_playwright() as playwright:
        options = {
            "executable_path": shutil.which("chromium"),
            "args": [f"--{x}" for x in _FLAGS.split()],
        }
        page, events = playwright.chromium.launch(**options).new_page(), []
        page.on("request", lambda request: events.append(request.url.partition(":")[0]))
        page.on("console", lambda message: events.append(message.text))
        page.goto(alone.as_uri())
        assert set(events) <= {"file", "data"} and page.title() == "Recognition results"
        text = page.inner_text("body")
        assert all(word in text for word in [*HOSTILE.split(), "<b>1", "by age", "strong on test"])
        assert page.locator("script, b").count() == 0
        assert (
            page.eval_on_selector_all("img", "all => all.map(x => x.naturalWidth > 100)")
            == [True] * 2
        )
        play = "async x => { x.muted = true; await x.play(); return x.duration }"
        assert (
            page.locator("audio").count() == 2 and page.locator("audio").first.evaluate(play) > 0.5
        )
        weak, strong = (bar.bounding_box()["width"] for bar in page.locator(".rate").all())
        assert weak > strong > 0
        page.set_viewport_size({"width": 400, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= 400
