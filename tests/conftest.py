import pytest
import torch


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(scope="session")
def work(tmp_path_factory):
    from tests import toy_work  # the k2 lane has no ESPnet

    folder = tmp_path_factory.mktemp("work")
    toy_work.lay_out(folder)
    return folder
