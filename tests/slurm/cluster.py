"""A real Slurm of two nodes, on loopback and with a key of its own."""

import getpass
import ipaddress
import os
import socket
import subprocess
from contextlib import contextmanager

from tests.commands import run, succeeded
from tests.runner.test_run_pl import wait_for

CONFIG = """
ClusterName={name}
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={home}/munge.sock
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool-%n
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd-%n.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=100
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1,max_array_tasks={tasks}
MailProg=/bin/true
ReturnToService=2
KillWait=2
MaxArraySize={size}
GresTypes=gpu
NodeName=n1 NodeHostname=localhost NodeAddr=127.0.0.1 Port={ports[1]} {resources}
NodeName=n2 NodeHostname=localhost NodeAddr=127.0.0.1 Port={ports[2]} {resources}
PartitionName=cpu Nodes=n1,n2 Default=YES State=UP
PartitionName=closed Nodes=n1,n2 State=DOWN
PartitionName=gpu Nodes=n1,n2 State=UP
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def running_cluster(home, name, max_array_size, max_array_tasks=1000):
    """Gives the path for SLURM_CONF."""
    address = socket.gethostbyname(socket.gethostname())
    assert ipaddress.ip_address(address).is_loopback, f"Slurm would listen on {address}"
    config = CONFIG.format(
        name=name,
        home=home,
        ports=[free_port() for _ in range(3)],
        user=getpass.getuser(),
        resources="CPUs=8 RealMemory=16000 Gres=gpu:1",
        size=max_array_size,
        tasks=max_array_tasks,
    )
    (home / "slurm.conf").write_text(config)
    (home / "gpu0").symlink_to("/dev/null")
    (home / "gres.conf").write_text(f"NodeName=n1,n2 Name=gpu File={home}/gpu0\n")
    for folder in ("state", "spool-n1", "spool-n2"):
        (home / folder).mkdir()
    own = {"SLURM_CONF": str(home / "slurm.conf"), "PATH": f"{os.environ['PATH']}:/usr/sbin"}
    env, daemons = os.environ | own, []

    def start(*command):
        with open(home / f"{len(daemons)}.log", "w") as log:
            daemons.append(subprocess.Popen(command, stdout=log, stderr=log, env=env))

    try:
        succeeded(run("mungekey", "-c", "-k", home / "munge.key", env=env))
        files = {"key-file": "key", "socket": "sock", "pid-file": "pid", "seed-file": "seed"}
        options = [f"--{option}={home}/munge.{suffix}" for option, suffix in files.items()]
        start("munged", "--foreground", "--force", "--origin=127.0.0.1", *options)
        wait_for((home / "munge.sock").exists)
        start("slurmctld", "-D", "-c")
        for node in ("n1", "n2"):
            start("slurmd", "-D", "-N", node)
        nodes = "sinfo", "-h", "-p", "cpu", "-o", "%D %T"
        wait_for(lambda: run(*nodes, env=env).stdout == "2 idle\n")
        yield own["SLURM_CONF"]
    finally:
        for daemon in reversed(daemons):
            daemon.terminate()
            daemon.wait()


def queued(**options):
    return succeeded(run("squeue", "-h", "-o", "%i", **options)).split()
