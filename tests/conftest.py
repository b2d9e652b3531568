import os

import pytest
import torch

if not torch.cuda.is_available():
    os.environ["TRITON_INTERPRET"] = "1"  # before anything imports Triton, as transformers does


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(scope="session")
def work(tmp_path_factory):
    from tests import toy_work  # the k2 lane has no ESPnet

    folder = tmp_path_factory.mktemp("work")
    toy_work.lay_out(folder)
    return folder
