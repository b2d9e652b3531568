"""Whether torch's threads spin while they wait, as its own OpenMP library reports it."""

import os
import re
import sys

import pytest

from tests.commands import TEMPLATE, run

STARTS = {
    "recipe": [
        "bash",
        "-c",
        '. "$0"; "$1" -c "import torch"',
        TEMPLATE / "path.sh",
        sys.executable,
    ],
    # This command imports torch, and then fails on the page.
    "command": [sys.executable, "-m", "espnet_ext", "install-k2", "--dry-run", "--page=nowhere"],
}


@pytest.mark.parametrize("start", STARTS)
@pytest.mark.parametrize("own", [{}, {"OMP_WAIT_POLICY": "ACTIVE"}])
def test_threads_sleep_unless_the_user_chose(start, own):
    others = {name: value for name, value in os.environ.items() if "OMP_" not in name}
    result = run(*STARTS[start], env=others | own | {"OMP_DISPLAY_ENV": "VERBOSE"})
    spins = int(re.findall(r"GOMP_SPINCOUNT = '(\d+)'", result.stderr)[0])
    assert spins > 0 if own else spins == 0
