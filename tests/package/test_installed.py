"""From an install outside the checkout, through a spreadsheet, to a transcript."""

import json
import os
import shutil
import sys
import sysconfig

import pytest

from espnet_ext.data.tables import read_table
from espnet_ext.recipes.shipped import recipe_names
from tests.commands import ROOT, failed, run, succeeded
from tests.corpora.test_layouts import lay_out
from tests.recipe.test_end_to_end import CONFIGS
from tests.speech import WORDS, write_audio, write_kaldi_dir

UV = sys.executable, "-m", "uv"


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A repository of the files as they are now, committed or not."""
    folder = tmp_path_factory.mktemp("clone")
    for name in succeeded(run("git", "ls-files", "-coz", "--exclude-standard", cwd=ROOT)).split(
        "\0"
    )[:-1]:
        if os.path.lexists(ROOT / name):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name, follow_symlinks=False)
    for words in (
        "init",
        "add -A",
        "-c user.name=test -c user.email=test@localhost commit -m test",
    ):
        succeeded(run("git", *words.split(), cwd=folder))
    return folder


def installed(requirement, folder, monkeypatch):
    """The command of a new environment. It borrows the dependencies, but not the checkout."""
    succeeded(run(*UV, "venv", "--python", sys.executable, folder / "venv"))
    succeeded(run(*UV, "pip", "install", "--no-deps", "--python", folder / "venv", requirement))
    (site,) = folder.glob("venv/lib/*/site-packages")
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    # ESPnet imports distutils, which setuptools provides through this file.
    shutil.copy(f"{sysconfig.get_path('purelib')}/distutils-precedence.pth", site)
    monkeypatch.chdir(folder)
    monkeypatch.setenv("PATH", os.defpath)
    monkeypatch.delenv("ESPNET_EXT_VENV", raising=False)
    assert succeeded(
        run("venv/bin/python", "-c", "import espnet_ext as e; print(e.__file__)")
    ).startswith(str(site))
    return folder / "venv/bin/espnet-ext"


def test_a_wheel_built_from_the_sdist_runs_the_asterisk_recipe(clone, tmp_path, monkeypatch):
    succeeded(run(*UV, "build", "--python", sys.executable, "--out-dir", tmp_path, clone))
    command = installed(next(tmp_path.glob("*.whl")), tmp_path, monkeypatch)
    for number, name in enumerate(recipe_names()):
        succeeded(run(command, "new-recipe", name, number))
        assert "12 Score" in succeeded(run(f"{number}/run.sh", "--list-stages"))
    assert "not an empty folder" in failed(run(command, "new-recipe", "an4/lfmmi1", 0))

    prompts = {f"p{n}": [WORDS[n % 8], WORDS[n // 8]] for n in range(64)}
    listing = "".join(f"{key}: {' '.join(words)}.\n" for key, words in prompts.items())
    lay_out(
        tmp_path / "corpus",
        {f"{x}/core-sounds-{x}.txt": listing for x in ("en", "es", "fr", "it", "ru")},
        [],
    )
    for seed, (key, words) in enumerate(prompts.items()):
        write_audio(tmp_path / f"corpus/fr/{key}.wav", words, seed)
    succeeded(run(command, "new-recipe", "asterisk/lfmmi1", "my recipe"))
    (tmp_path / "my recipe/conf/train.yaml").write_text(CONFIGS["train"])
    succeeded(
        run("my recipe/run.sh", "--corpus-dir=corpus", "--targets=asterisk_fr", "--systems=mono")
    )
    (row,) = json.loads((tmp_path / "my recipe/work/exp/results.json").read_text())
    assert row["wer"] < 30 and (tmp_path / "my recipe/work/exp/report.html").exists()


def test_an_install_from_git_turns_a_spreadsheet_into_a_transcript(clone, tmp_path, monkeypatch):
    command = installed(f"git+{clone.as_uri()}", tmp_path, monkeypatch)
    texts = read_table(write_kaldi_dir(tmp_path / "recordings", 60, 6) / "text")
    rows = (f"{key}.wav;{text.capitalize()}!\r\n" for key, text in texts.items())
    (tmp_path / "recordings/list.csv").write_text("\ufeffFile;Transcript\r\n" + "".join(rows))
    succeeded(run(command, "new-recipe", "custom/lfmmi1", "mine"))
    output = succeeded(
        run("mine/run.sh", "--data", "recordings/list.csv", "--train-args", "--max_epoch 6")
    )
    assert "the config for 1 minutes of speech" in output and "Try: " in output
    new = write_audio(tmp_path / "new.mp3", ["bak", "dio"], 99)
    assert (
        succeeded(run(command, "transcribe", "mine/work/exp/mono/mine/model", new))
        == "new bak dio\n"
    )
