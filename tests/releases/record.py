"""Small work and model folders as a release wrote them, for test_releases.py.

python -m tests.releases.record CHECKOUT_OF_THE_RELEASE VERSION
"""

import os
import sys
import tarfile
from pathlib import Path

from tests.commands import run, succeeded
from tests.hub import write_whisper
from tests.recipe import test_end_to_end, test_fixmatch
from tests.speech import write_kaldi_dir

LFMMI = ["--targets=toy", "--data=toy"]
# The recipe, its options, and the configs that differ from the template's.
RUNS = {
    "lfmmi": (
        "lfmmi1",
        [*LFMMI, "--ivectors=utterance", "--train-args=--batch_size 2"],
        test_end_to_end.CONFIGS,
    ),
    "attention": (
        "fixmatch1",
        ["--target=toy", "--data=toy", "--systems=supervised", "--labelled-share=1"],
        test_fixmatch.CONFIGS,
    ),
    "encoder": (
        "lfmmi1",
        [*LFMMI, "--pretrained=hub", "--rescore=en", "--train-args=--batch_size 2"],
        {
            "train": test_end_to_end.CONFIGS["train"]
            .replace("[8]", "[]")
            .replace("[2]", "[]")
            .replace("warp: [0.97, 1.03]", "freq_masks: 0"),
            "lang": test_end_to_end.CONFIGS["lang"],
        },
    ),
}


def home_of(version):
    """A work folder holds absolute paths, so it must be unpacked where it was made."""
    return Path(f"/tmp/espnet_ext-{version}")


def archive_of(version):
    return Path(__file__).with_name(f"{version}.tar.xz")


def run_recipe(checkout, home, name, *more):
    method, options, _ = RUNS[name]
    configs = [f"--{file.stem}-config={file}" for file in sorted(home.glob(f"conf/{name}/*"))]
    options = [*options, *configs, f"--work-dir={name}", "--speed-factors=1.0", "--cores=1", *more]
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    recipe = checkout / "egs2/an4" / method / "run.sh"
    return succeeded(run(recipe, *options, cwd=home, env=environment))


def record(checkout, version):
    home = home_of(version)
    write_kaldi_dir(home / "toy", 30, 6)
    write_whisper(home / "hub")
    kept = ["toy", "conf", "lfmmi", "attention"]
    for name, (method, _, configs) in RUNS.items():
        (home / "conf" / name).mkdir(parents=True)
        for file in (checkout / "egs2/TEMPLATE" / method).glob("conf/*.yaml"):
            text = configs.get(file.stem) or file.read_text()
            (home / "conf" / name / file.name).write_text(text)
        run_recipe(checkout, home, name)
        (model,) = (home / name).glob("exp/*/toy/model")
        command = [sys.executable, "-m", "espnet_ext", "transcribe", model, home / "toy"]
        (home / f"{name}.text").write_text(succeeded(run(*command, cwd=checkout)))
        kept.append(f"{name}.text")
    kept.append("encoder/exp/mono/toy/model")

    def without_logs(member):
        is_log = {"log", "tensorboard", "report.html", "curves.png"} & {*Path(member.name).parts}
        return None if is_log else member

    with tarfile.open(archive_of(version), "w:xz") as archive:
        for name in kept:
            archive.add(home / name, name, filter=without_logs)


if __name__ == "__main__":
    record(Path(sys.argv[1]).absolute(), sys.argv[2])
