"""Our counts against NIST's, from Debian's sctk."""

import os
import re
from pathlib import Path

import numpy as np

from espnet_ext.data.tables import read_transcripts
from espnet_ext.files import read_json
from espnet_ext.scoring.error_rates import count_errors
from tests.commands import run, succeeded


def assert_agreement(references, hypotheses, folder):
    """sclite weighs a substitution 4 and the others 3, so at times it prefers one more error."""
    for name, texts in {"ref": references, "hyp": hypotheses}.items():
        (folder / name).write_text(
            "".join(f"{' '.join(x)} (s-{n:06})\n" for n, x in enumerate(texts))
        )
    options = [
        "-r",
        folder / "ref",
        "trn",
        "-h",
        folder / "hyp",
        "trn",
        "-i",
        "rm",
        "-s",
        "-e",
        "utf-8",
    ]
    report = succeeded(run("sctk", "sclite", *options, "-o", "pralign", "stdout"))
    theirs = np.array(re.findall(r"Scores: \(#C #S #D #I\) \d+ (\d+) (\d+) (\d+)", report), int)
    ours = count_errors(references, hypotheses)[:, :3]
    assert (ours.sum(1) <= theirs.sum(1)).all() and (ours @ [4, 3, 3] >= theirs @ [4, 3, 3]).all()
    assert np.array_equal(ours[:, 1] - ours[:, 2], theirs[:, 1] - theirs[:, 2])
    assert (ours.sum(1) == theirs.sum(1)).mean() > 0.97
    return ours.sum(0), theirs.sum(0)


def test_random_errors(tmp_path):
    random = np.random.default_rng(0)
    words = [f"é{n}" for n in range(30)]
    references = [list(random.choice(words, random.integers(1, 15))) for _ in range(400)]

    def misheard(word):
        return [[word], [], [random.choice(words)], [word, random.choice(words)]][
            random.choice(4, p=[0.7, 0.1, 0.1, 0.1])
        ]

    assert_agreement(
        references, [[x for word in own for x in misheard(word)] for own in references], tmp_path
    )


def pytest_generate_tests(metafunc):
    if "results" in metafunc.fixturenames:
        metafunc.parametrize("results", map(Path, os.environ.get("RESULTS_JSON", "").split()))


def test_a_recipes_real_hypotheses(results, tmp_path):
    for row in read_json(results):
        ref, hyp = (read_transcripts(results.parent / row[side]) for side in ("ref", "hyp"))
        ours, theirs = assert_agreement(list(ref.values()), [hyp[key] for key in ref], tmp_path)
        print(
            row["system"],
            row["test_set"],
            f"ours {ours} = {ours.sum()}, sclite {theirs} = {theirs.sum()}",
        )
