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
        ("--recipe fixmatch --systems fixmatch", "did you mean fixmatch_"),
        ("--recipe fixmatch --sweep high", "thresholds from 0 to 1"),
        ("--recipe fixmatch --unlabelled nowhere", "nowhere does not exist"),
        ("--recipe st_transfer --labels robot", "human, trained or pretrained"),
        ("--recipe st_transfer --sweep beam=3", "--sweep takes top_n"),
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


def test_a_sweep_trains_each_variant_on_its_own_prefixes_and_weak_view(tmp_path):
    options = ["--dry-run", "--work-dir", tmp_path, "--systems=supervised", "--sweep", "0.5 0.9"]
    output = succeeded(run(ROOT / "egs2/an4/fixmatch1/run.sh", *options))
    commands = dict(re.findall(r"train\.(\S+)@0\.9: would run.*\n(.*)", output))
    assert all("threshold=0.9" in command for command in commands.values())
    read = {
        k: re.findall(r"an4/(\w+\.text|reconstruction)|exp/(tts)", v) for k, v in commands.items()
    }
    assert {name: list(map("".join, found)) for name, found in read.items()} == {
        "specaug_static_original": ["original.text"],
        "specaug_static_weak": ["specaug.text"],
        "specaug_dynamic_original": [],
        "specaug_dynamic_weak": [],
        "chain_static_original": ["original.text", "reconstruction"],
        "chain_static_weak": ["chain.text", "reconstruction"],
        "chain_dynamic_original": ["tts"],
        "chain_dynamic_weak": ["tts"],
    }


@pytest.mark.parametrize("extra", ["source", "target"])
def test_every_route_from_another_language_has_the_same_updates(tmp_path, extra):
    options = [
        "--source-epochs=3",
        "--st-epochs=20",
        "--target-epochs=100",
        f"--extra-epochs={extra}",
    ]
    recipe = ROOT / "egs2/fillets/st_transfer1/run.sh"
    output = succeeded(run(recipe, "--dry-run", "--work-dir", tmp_path, *options))
    pattern = (
        r"train (?:asr|st) .*?(?:--transfer_from (\S+) .*)?--max_epoch (\d+) .*--network (\S+)"
    )
    trainings = {network: (start, int(n)) for start, n, network in re.findall(pattern, output)}

    def epochs(network):
        return epochs(trainings[network][0]) + trainings[network][1] if network else 0

    assert [epochs(network) for network in trainings if "/fillets_nl/" in network] == [123] * 5
