import re

import pytest

from tests.commands import ROOT, failed, run, succeeded


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--stop-stge 3", "did you mean --stop-stage?"),
        ("--stage", "--stage needs a value"),
        ("--stage five", "needs a number"),
        ("--stage 5 --stop-stage 3", "not after --stop-stage"),
        ("--stage 11", "stage 0 (Check the set-up, download) must run first"),
        ("--engine k3", "native or k2"),
        ("--recipe lfmm", "unknown recipe"),
        ("--systems mlt", "did you mean mltl?"),
        ("--corpus-dir nowhere", "nowhere does not exist"),
        ("--lexicon nobody=x", "names 'nobody'"),
        ("--targets asterisk_de", "choose from: asterisk_en"),
        ("--targets mine", "give --data mine=SOURCE"),
        ("--targets cmu_kids", "licensed by the LDC"),
        ("--speed-factors fast", "a factor is"),
        ("stray", "unexpected argument"),
    ],
)
def test_a_bad_option_gives_one_message_before_any_job(tmp_path, arguments, message):
    error = failed(run(ROOT / "run.sh", "--work-dir", "w", *arguments.split(), cwd=tmp_path))
    assert message in error and error.count("\n") == 1
    assert not (tmp_path / "w/lfmmi/log").exists()


@pytest.mark.parametrize(
    "recipe", sorted(ROOT.glob("egs2/*/lfmmi1/run.sh")), ids=lambda p: p.parts[-3]
)
def test_every_recipe_lists_its_stages_and_options(recipe):
    stages = succeeded(run(recipe, "--list-stages"))
    assert re.findall(r"^ ?(\d+) ", stages, re.MULTILINE) == list(map(str, range(13)))
    assert "--corpus-dir" in succeeded(run(recipe, "--help"))


def trained(tmp_path, recipe, *options):
    output = succeeded(
        run(
            ROOT / f"egs2/{recipe}/lfmmi1/run.sh",
            "--dry-run",
            "--work-dir",
            tmp_path / "w",
            *options,
        )
    )
    assert not (tmp_path / "w").exists()
    return re.findall(r"train\.(\S+): would run", output)


def test_systems_bring_what_they_depend_on_and_nothing_else(tmp_path):
    options = ["--targets", "asterisk_fr", "--sources", "asterisk_en asterisk_es", "--systems"]
    assert trained(tmp_path, "asterisk", *options, "mltl") == ["multitask", "mltl.asterisk_fr"]
    assert trained(tmp_path, "asterisk", *options, "transfer_asterisk_es") == [
        "mono.asterisk_es",
        "transfer_asterisk_es.asterisk_fr",
    ]


def test_the_papers_experiment_has_41_trainings(tmp_path):
    given = [f"--data={name}={tmp_path}" for name in ("pfstar", "etlt", "letsread", "chorec")]
    names = trained(tmp_path, "children", "--corpus-dir", tmp_path, *given)
    assert len(set(names)) == 5 + 1 + 5 + 20 + 5 + 5
