"""A training that was started once on each node, or once for each rank."""

import argparse
import os
import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

from espnet2.train.distributed_utils import get_node_rank, get_num_nodes
from torch import distributed

from espnet_ext.errors import InputError

_LONGEST_PREPARATION = timedelta(days=1)


def is_first_rank() -> bool:
    return not distributed.is_initialized() or distributed.get_rank() == 0


@contextmanager
def prepared_once(
    args: argparse.Namespace, prepare: Callable[[argparse.Namespace], None]
) -> Iterator[bool]:
    """Only the first process writes files. The others wait, and take what it put in `args`.

    Gives whether this is that process.
    """
    count = get_num_nodes(args.dist_world_size, args.dist_launcher)
    if count == 1:
        prepare(args)
        yield True
        return
    rank = get_node_rank(args.dist_rank, args.dist_launcher)
    _choose_meeting_place(args)
    place = args.dist_init_method + ".prepared" * args.dist_init_method.startswith("file:")
    store, _, _ = next(distributed.rendezvous(place, rank, count, timeout=_LONGEST_PREPARATION))
    store.set_timeout(_LONGEST_PREPARATION)
    if rank == 0:
        before, changes = dict(vars(args)), None
        try:
            prepare(args)
            changes = {k: v for k, v in vars(args).items() if before.get(k, ...) is not v}
        finally:
            store.set("prepared", pickle.dumps(changes))  # type: ignore[arg-type]
    elif (changes := pickle.loads(store.get("prepared"))) is None:
        raise InputError("the first rank failed; its message says why")
    vars(args).update(changes)
    yield rank == 0
    if distributed.is_initialized():
        distributed.destroy_process_group()


def _choose_meeting_place(args: argparse.Namespace) -> None:
    if not args.ngpu:
        args.dist_backend = "gloo"
    if args.dist_launcher == "slurm":
        # A file, as ESPnet misreads node lists such as gpu-node[01-02]. Each start has its own.
        if not args.dist_init_method.startswith("file:"):
            folder = Path(args.output_dir).absolute().parent
            folder.mkdir(parents=True, exist_ok=True)
            args.dist_init_method = f"file://{folder}/.ranks"
        names = ("SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT")
        args.dist_init_method += "".join(f".{os.environ.get(name, 0)}" for name in names)
    elif args.dist_init_method == "env://" and args.dist_master_addr and args.dist_master_port:
        args.dist_init_method = f"tcp://{args.dist_master_addr}:{args.dist_master_port}"
