import pytest

from tests.runner.test_run_pl import wait_for
from tests.slurm.cluster import queued, running_cluster


@pytest.fixture(scope="session")
def slurm(tmp_path_factory):
    cluster = running_cluster(tmp_path_factory.mktemp("slurm"), "test", max_array_size=4)
    with cluster as config, pytest.MonkeyPatch.context() as patch:
        patch.setenv("SLURM_CONF", config)
        yield


@pytest.fixture(autouse=True)
def folder(slurm, tmp_path, monkeypatch):
    folder = tmp_path / "it's 100% here"
    folder.mkdir()
    monkeypatch.chdir(folder)
    yield folder
    monkeypatch.undo()  # so that the real squeue asks the usual cluster
    wait_for(lambda: not queued())
