"""A real Slurm of two nodes, on loopback and with a key of its own."""

import getpass
import ipaddress
import os
import socket
import subprocess

import pytest

from tests.commands import run, succeeded
from tests.recipe.test_run_pl import wait_for

CONFIG = """
ClusterName=test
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
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
MailProg=/bin/true
ReturnToService=2
KillWait=2
MaxArraySize=4
GresTypes=gpu
NodeName=n1 NodeHostname=localhost NodeAddr=127.0.0.1 Port={ports[1]} {resources}
NodeName=n2 NodeHostname=localhost NodeAddr=127.0.0.1 Port={ports[2]} {resources}
PartitionName=cpu Nodes=n1,n2 Default=YES State=UP
PartitionName=closed Nodes=n1,n2 State=DOWN
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture(scope="session")
def slurm(tmp_path_factory):
    address = socket.gethostbyname(socket.gethostname())
    assert ipaddress.ip_address(address).is_loopback, f"Slurm would listen on {address}"
    home = tmp_path_factory.mktemp("slurm")
    ports, resources = [free_port() for _ in range(3)], "CPUs=8 RealMemory=16000 Gres=gpu:1"
    config = CONFIG.format(home=home, ports=ports, user=getpass.getuser(), resources=resources)
    (home / "slurm.conf").write_text(config)
    (home / "gpu0").symlink_to("/dev/null")
    (home / "gres.conf").write_text(f"NodeName=n1,n2 Name=gpu File={home}/gpu0\n")
    for name in ("state", "spool-n1", "spool-n2"):
        (home / name).mkdir()
    daemons = []

    def start(*command):
        with open(home / f"{len(daemons)}.log", "w") as log:
            daemons.append(subprocess.Popen(command, stdout=log, stderr=log))

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SLURM_CONF", str(home / "slurm.conf"))
        patch.setenv("PATH", f"{os.environ['PATH']}:/usr/sbin")
        try:
            succeeded(run("mungekey", "-c", "-k", home / "munge.key"))
            files = {"key-file": "key", "socket": "sock", "pid-file": "pid", "seed-file": "seed"}
            options = [f"--{option}={home}/munge.{suffix}" for option, suffix in files.items()]
            start("munged", "--foreground", "--force", "--origin=127.0.0.1", *options)
            wait_for((home / "munge.sock").exists)
            start("slurmctld", "-D", "-c")
            for node in ("n1", "n2"):
                start("slurmd", "-D", "-N", node)
            wait_for(lambda: run("sinfo", "-h", "-p", "cpu", "-o", "%D %T").stdout == "2 idle\n")
            yield
        finally:
            for daemon in reversed(daemons):
                daemon.terminate()
                daemon.wait()
