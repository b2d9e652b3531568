"""Trainings in processes of their own, forked from one that has done the slow imports."""

import multiprocessing
import resource

import torch
from torch.optim.optimizer import register_optimizer_step_post_hook

from espnet_ext.lfmmi.model import LfmmiModel
from espnet_ext.tasks.fixmatch import FixMatchModel
from tests import toy_work

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload([__name__, "espnet_ext.tasks.st", "torch._dynamo"])


def start(*arguments, prelude=None):
    process = _context.Process(target=_train, args=(arguments, prelude), daemon=False)
    process.start()
    return process


def finished(*processes):
    """Their exit codes. One that hangs is killed, and has None."""
    for process in processes:
        process.join(180)
    codes = [process.exitcode for process in processes]
    for process in processes:
        process.kill()
    return codes


def _train(arguments, prelude):
    torch.set_num_threads(1)
    if prelude:
        prelude()
    toy_work.train(*arguments)


def fill_the_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))


def as_rank(rank, folder):
    """Keep the weights after each update. Rank 1 can learn nothing from some of its speech."""
    history = []

    def record(optimizer, *_):
        own = [p.detach().flatten() for group in optimizer.param_groups for p in group["params"]]
        history.append(torch.cat(own))
        torch.save(history, folder / f"rank{rank}.pth")

    register_optimizer_step_post_hook(record)
    if rank == 1:
        FixMatchModel._threshold = lambda *_: torch.tensor(1.0)
        forward = LfmmiModel.forward
        LfmmiModel.forward = lambda self, speech_lengths, **batch: forward(
            self, speech_lengths=speech_lengths.clamp(max=6), **batch
        )
