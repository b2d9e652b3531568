import re

import pytest

from espnet_ext.data.tables import read_table
from tests.commands import ROOT, failed, run, succeeded
from tests.speech import write_kaldi_dir


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--stop-stge 3", "did you mean '--stop-stage'?"),
        ("--stage", "--stage needs a value"),
        ("--stage five", "needs a whole number"),
        ("--stage 5 --stop-stage 3", "not after --stop-stage"),
        ("--stage 11", "stage 0 (Check the set-up, download) must run first"),
        ("--engine k3", "native or k2"),
        ("--recipe lfmm", "unknown recipe"),
        ("--systems mlt", "did you mean 'mltl'?"),
        ("--corpus-dir nowhere", "nowhere does not exist"),
        ("--lexicon nobody=x", "names 'nobody'"),
        ("--targets asterisk_de", "choose from: asterisk_en"),
        ("--targets mine", "give --data mine=SOURCE"),
        ("--targets cmu_kids", "licensed by the LDC"),
        ("--speed-factors fast", "needs a number"),
        ("--speed-factors 2.1", "from 0.5 to 2"),
        ("--labelled-share 0", "above 0 and at most 1"),
        ("--recipe fixmatch --max-seconds 200", "from 1 to 120"),
        ("--recipe st_transfer --train-args=--max_epoch=2", "at least 3"),
        ("--recipe fixmatch --systems fixmatch", "did you mean 'fixmatch_"),
        ("--recipe fixmatch --sweep high", "--sweep must be from 0 to 1"),
        ("--recipe fixmatch --unlabelled nowhere", "nowhere does not exist"),
        ("--recipe st_transfer --labels robot", "human, trained or pretrained"),
        ("--recipe st_transfer --sweep beam=3", "--sweep must be like top_n"),
        ("--recipe st_transfer --sources asterisk_es", "give --mt-model asterisk_es=NAME"),
        ("--recipe st_transfer --labels trained --parallel-text p", "p.en does not exist"),
        ("--num-nodes 2", "needs --cmd-backend slurm"),
        ("--mixed-precision", "needs --ngpu"),
        ("stray", "unexpected argument"),
    ],
)
def test_a_bad_option_gives_one_message_before_any_job(tmp_path, arguments, message):
    error = failed(run(ROOT / "run.sh", "--work-dir", "w", *arguments.split(), cwd=tmp_path))
    assert message in error and error.count("\n") == 1
    assert not any(tmp_path.glob("w/*/log"))


@pytest.mark.parametrize(
    "recipe", sorted(ROOT.glob("egs2/*/*/run.sh")), ids=lambda p: "/".join(p.parts[-3:-1])
)
def test_every_recipe_lists_its_stages_and_options(recipe):
    stages = succeeded(run(recipe, "--list-stages"))
    assert re.findall(r"^ ?(\d+) ", stages, re.MULTILINE) == list(map(str, range(13)))
    assert "--corpus-dir" in succeeded(run(recipe, "--help"))


def test_a_users_own_shell_step_runs_in_its_stage_and_only_when_stale(tmp_path):
    succeeded(run("espnet-ext", "new-recipe", "custom/lfmmi1", tmp_path / "r"))
    write_kaldi_dir(tmp_path / "toy", 30, 6)
    (tmp_path / "r/local").mkdir()
    (tmp_path / "r/local/steps.sh").write_text(
        """shell_step 2 words "$train_cmd" sh -c 'cut -d " " -f 2- "$0" >"$1"' \\
        in:data/mine/train/text "out:my words"\n"""
    )
    command = [tmp_path / "r/run.sh", "--data=toy", "--stop-stage=2", "--lm-text=r/work/my words"]
    assert "words: done" in succeeded(run(*command, cwd=tmp_path))
    transcripts = read_table(tmp_path / "r/work/data/mine/train/text").values()
    assert (tmp_path / "r/work/my words").read_text().splitlines() == list(transcripts)
    assert "words: current" in succeeded(run(*command, cwd=tmp_path))
