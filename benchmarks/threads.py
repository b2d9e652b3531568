"""A training on two threads and two cores, with our choice of how threads wait and with fixed ones.

Each setting is timed alone, and beside a program that keeps one of the cores busy.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from benchmarks.comparison import Comparison, Row, attempt
from benchmarks.measure import Measured, measure_program
from benchmarks.peers import ROOT
from espnet_ext.config import require

# Python statements that run before torch is imported.
_OURS = "from espnet_ext.wait_policy import choose_wait_policy; choose_wait_policy()"
_PEERS = {
    "always spinning": "pass",
    "always sleeping": "import os; os.environ['OMP_WAIT_POLICY'] = 'PASSIVE'",
}
_WORKER = "import runpy; runpy.run_module('benchmarks.threads_worker', run_name='__main__')"


def compare() -> Iterator[Row]:
    cores = sorted(os.sched_getaffinity(0))[:2]
    require(len(cores) == 2, "the threads benchmark needs two cores")
    for company in ("alone", "busy"):
        with _busy_program(cores) if company == "busy" else nullcontext():
            for network in ("lfmmi", "attention"):
                name = f"threads/{network}/{company}"
                for peer in _PEERS:
                    yield attempt(name, _against, peer, network, cores)


def _against(name: str, peer: str, network: str, cores: list[int]) -> Comparison:
    ours, theirs = (_updates(network, setting, cores) for setting in (_OURS, _PEERS[peer]))
    return Comparison(name, peer, ours, theirs)


def _updates(network: str, setting: str, cores: list[int]) -> Measured:
    """In a process of its own, as OpenMP reads the setting when it loads."""
    variables = ["-u", "GOMP_SPINCOUNT", "-u", "OMP_WAIT_POLICY", "OMP_NUM_THREADS=2"]
    worker = [sys.executable, "-c", f"{setting}; {_WORKER}", network]
    whole = measure_program(*_on(cores), "env", *variables, *worker, cwd=ROOT)
    return whole._replace(seconds=float(whole.result.split()[-1]))


@contextmanager
def _busy_program(cores: list[int]) -> Iterator[None]:
    with subprocess.Popen([*_on(cores), sys.executable, "-c", "while True: pass"]) as program:
        try:
            yield
        finally:
            program.kill()


def _on(cores: list[int]) -> list[str]:
    return ["taskset", "-c", ",".join(map(str, cores))]
