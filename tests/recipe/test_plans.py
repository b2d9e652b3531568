"""A plan is data, so these tests read it without running anything."""

import re
import shlex
from dataclasses import asdict

import pytest

from espnet_ext.cli.step import command as step_commands
from espnet_ext.files import write_json
from espnet_ext.fine_tuning.choice import Candidates
from espnet_ext.recipes.base import Stage
from espnet_ext.recipes.methods import METHODS
from espnet_ext.recipes.options import options_of, parse_options
from tests.commands import ROOT, TEMPLATE


def plan_of(name, *options):
    """The steps by name, for the options in that recipe's run.sh and these."""
    folder, method = ROOT / "egs2" / name, name.partition("/")[2].removesuffix("1")
    own = shlex.split((folder / "run.sh").read_text().partition("\nexec ")[2].replace("\\\n", ""))
    driver = (TEMPLATE / folder.name / f"{method}.sh").read_text()
    rows = (shlex.split(line)[1:] for line in re.findall(r"^stage .*", driver, re.MULTILINE))
    stages = [Stage(int(number), *rest) for number, *rest in rows]
    values = parse_options(METHODS[method], [*own[1:-1], *options], ROOT)
    recipe = METHODS[method](folder=folder, called_from=ROOT, gpu_launcher="$cuda_cmd", **values)
    return {step.name: step for step in recipe.plan(stages).steps}


def trainings(steps):
    return {name.removeprefix("train."): steps[name] for name in steps if name.startswith("train.")}


def value_of(flag, step):
    command = step.work.command
    return command[command.index(flag) + 1] if flag in command else None


def noisy_shares(steps):
    return {
        value_of("--noisy-share", x) for x in steps.values() if x.work.command[2:3] == ["features"]
    }


@pytest.mark.parametrize(
    ("recipe", "options", "share"),
    [
        ("an4/lfmmi1", [], "0.75"),
        ("an4/lfmmi1", ["--noisy-share=0"], None),
        ("an4/fixmatch1", [], None),
        ("an4/fixmatch1", ["--noisy-share=0.5"], "0.5"),
        (
            "an4/fixmatch1",
            ["--pretrained=a/b", "--fine-tune=whole", "--systems=supervised"],
            "0.75",
        ),
    ],
)
def test_all_but_attention_models_from_scratch_train_with_noise(recipe, options, share):
    assert noisy_shares(plan_of(recipe, *options)) == {share}


def test_systems_bring_what_they_depend_on_and_nothing_else():
    def trained(system):
        options = ["--targets=asterisk_fr", "--sources=asterisk_en asterisk_es"]
        return list(trainings(plan_of("asterisk/lfmmi1", *options, f"--systems={system}")))

    assert trained("mltl") == ["multitask", "mltl.asterisk_fr"]
    assert trained("transfer_asterisk_es") == [
        "mono.asterisk_es",
        "transfer_asterisk_es.asterisk_fr",
    ]


def test_tiers_reach_every_import():
    steps = plan_of("custom/fixmatch1", "--data=.", "--unlabelled=.", "--tiers=tx@*,Speaker 2")
    imports = [step for name, step in steps.items() if name.startswith("import")]
    assert [value_of("--tiers", step) for step in imports] == ["tx@*,Speaker 2"] * 2


def test_the_papers_experiment_has_41_trainings():
    given = [f"--data={name}=." for name in ("pfstar", "etlt", "letsread", "chorec")]
    steps = plan_of("children/lfmmi1", "--corpus-dir=.", *given)
    assert len(trainings(steps)) == 5 + 1 + 5 + 20 + 5 + 5


def test_self_training_has_its_own_stage_before_decoding():
    steps = plan_of("an4/lfmmi1", "--labelled-share=0.5", "--systems=self_training")
    assert {steps[name].stage for name in ("label.an4", "train.self_training.an4")} == {10}
    assert steps["decode.self_training.an4"].stage == 11


def test_a_users_max_epoch_leaves_adaptation_its_own():
    steps = trainings(plan_of("asterisk/lfmmi1", "--train-args=--max_epoch 30 --batch_size 4"))
    epochs = {name.partition(".")[0]: value_of("--max_epoch", steps[name]) for name in steps}
    assert epochs == {"mono": "30", "multitask": "30", "mltl": None}
    assert all(value_of("--batch_size", step) == "4" for step in steps.values())


def test_a_sweep_trains_each_variant_on_its_own_prefixes_and_weak_view():
    steps = trainings(plan_of("an4/fixmatch1", "--systems=supervised", "--sweep=0.5 0.9"))
    swept = {name.removesuffix("@0.9"): steps[name] for name in steps if name.endswith("@0.9")}
    assert all("threshold: 0.9" in value_of("--fixmatch_conf", step) for step in swept.values())
    read = {
        name: re.findall(r"\w+\.text|reconstruction|tts", " ".join(map(str, step.work.inputs)))
        for name, step in swept.items()
    }
    assert read == {
        "specaug_static_original": ["original.text"],
        "specaug_static_weak": ["specaug.text"],
        "specaug_dynamic_original": [],
        "specaug_dynamic_weak": [],
        "chain_static_original": ["original.text", "reconstruction"],
        "chain_static_weak": ["chain.text", "reconstruction"],
        "chain_dynamic_original": ["tts"],
        "chain_dynamic_weak": ["tts"],
    }


def test_only_the_oracle_reads_the_withheld_transcripts():
    steps = plan_of("an4/fixmatch1")
    readers = [
        name for name in steps if any("withheld" in x.parts for x in steps[name].work.inputs)
    ]
    assert readers == ["train.oracle"]


@pytest.mark.parametrize("extra", ["source", "target"])
@pytest.mark.parametrize("max_epoch", [None, 3, 4, 50])
def test_every_route_from_another_language_has_the_same_updates(extra, max_epoch):
    options = ["--source-epochs=100", "--st-epochs=20", "--target-epochs=3"]
    options += [f"--train-args=--max_epoch {max_epoch}"] if max_epoch else []
    steps = trainings(plan_of("fillets/st_transfer1", *options, f"--extra-epochs={extra}"))
    by_network = {value_of("--network", step): step for step in steps.values()}

    def epochs(step):
        assert step.work.command.count("--max_epoch") == 1
        own, start = int(value_of("--max_epoch", step)), value_of("--transfer_from", step)
        assert own > 0
        return own + (epochs(by_network[start]) if start else 0)

    totals = [epochs(step) for name, step in steps.items() if name.endswith(".fillets_nl")]
    assert totals == [max_epoch or 123] * 5


BUSY = "--seeds=0 1", "--nj=2", "--ngpu=1"
BUSY_RUNS = {
    "custom/fixmatch1": "--data=. --pretrained=w --fine-tune=lora --systems=fixmatch_specaug",
    "asterisk/lfmmi1": "--systems=transfer --ivectors=speaker --targets=asterisk_fr",
    "speechocean762/lfmmi1": "--systems=self_training --pretrained=w --rescore=en --whisper=w",
    "an4/fixmatch1": "--sweep=0.5 --word-lm",
    "asterisk/st_transfer1": "--sweep=labels=human,trained",
}


@pytest.mark.parametrize("name", BUSY_RUNS)
def test_every_input_exists_or_is_written_earlier_and_nothing_is_written_twice(name):
    require_sound(plan_of(name, *BUSY_RUNS[name].split(), *BUSY))


@pytest.mark.parametrize(
    ("pretrained", "chosen", "trained"),
    [
        ("auto", Candidates("a/b", True, 4, 2, 9, True, True), "fine_tuned self_trained mono"),
        ("a/b", Candidates("a/b", passes=1), "fine_tuned"),
        ("", Candidates(has_lfmmi=True, lfmmi_self_trains=True), "mono self_training continued"),
    ],
)
def test_auto1_plans_what_was_chosen(tmp_path, pretrained, chosen, trained):
    write_json(tmp_path / "conf/candidates.json", asdict(chosen))
    options = f"--work-dir={tmp_path}", f"--pretrained={pretrained}", "--labelled-share=0.5"
    steps = plan_of("speechocean762/auto1", *options, *BUSY)
    assert {name.partition(".")[0] for name in trainings(steps)} == set(trained.split())
    assert noisy_shares(steps) == {"0.75"}
    assert ("whisper.speechocean762_child" in steps) == chosen.has_untrained
    assert ("download.whisper" in steps) == bool(pretrained)
    require_sound(steps)


def require_sound(steps):
    written = []
    for step in steps.values():
        assert step.work.command[2] in step_commands.commands
        for path in (*step.work.inputs, *step.audio_lists):
            assert path.exists() or any(map(path.is_relative_to, written)), (step.name, path)
        assert not any(map(step.writes, written)), step.name
        assert step.launcher == ["$cuda_cmd"] or not step.gpus
        written += step.work.outputs


def test_a_size_that_cannot_be_chosen_is_said(capsys):
    assert "size_config" in plan_of("custom/lfmmi1", "--data=.")
    assert "size_config" not in plan_of("custom/lfmmi1", "--data=.", "--pretrained=w")
    assert "--size-to-data sizes only" in capsys.readouterr().err


def test_every_option_in_the_manual_exists():
    known = {name for recipe in METHODS.values() for name in options_of(recipe)}
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("egs2/*/*/README.md")]:
        for command in re.findall(
            r"[\w/.]*(?<!tests)(?<!marks)/run\.sh ((?:.*\\\n)*[^`\n]*)", page.read_text()
        ):
            flags = re.findall(r"--([a-z-]+)(?![\w-])", re.sub(r'"[^"]*"', "", command))
            assert {flag.replace("-", "_") for flag in flags} <= known | {"recipe", "help"}, page
