import importlib.util

import pytest
from click.testing import CliRunner
from packaging.tags import sys_tags

from espnet_ext.cli import install_k2
from espnet_ext.errors import InputError
from espnet_ext.lfmmi.engines import load_engine
from espnet_ext.lfmmi.engines.k2_wheel import pick_wheel

TAG = next(iter(sys_tags()))
NAMES = [
    f"k2-1.24.4.dev20260101+cpu.torch2.11.0-{TAG}.whl",
    f"k2-1.24.4.dev20260301%2Bcpu.torch2.11.0-{TAG}.whl",
    "k2-1.24.4.dev20260401+cpu.torch2.11.0-cp38-cp38-win_amd64.whl",
    f"k2-1.24.4.dev20260501+cpu.torch2.1.0-{TAG}.whl",
    f"k2-1.24.4.dev20260201+cuda13.0.torch2.11.0-{TAG}.whl",
]
PAGE = "".join(f'<a href="files/{name}">{name}</a><br/>\n' for name in NAMES)


@pytest.mark.parametrize(("cuda", "index"), [(None, 1), ("13.0", 4)])
def test_picks_the_newest_wheel_that_fits(cuda, index):
    assert pick_wheel("file:///k2/", PAGE, "2.11.0+cu130", cuda).endswith(NAMES[index])


def test_no_fitting_wheel_is_an_error():
    with pytest.raises(InputError, match=r"no k2 wheel for cuda12\.8\.torch2\.11\.0"):
        pick_wheel("file:///k2/", PAGE, "2.11.0", "12.8")


@pytest.mark.parametrize(
    ("cuda", "options", "index"), [("13.0", [], 4), ("13.0", ["--cpu"], 1), (None, [], 1)]
)
def test_the_command_follows_torchs_build_without_a_gpu(
    tmp_path, monkeypatch, cuda, options, index
):
    monkeypatch.setattr("torch.__version__", "2.11.0")
    monkeypatch.setattr("torch.version.cuda", cuda)
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    (tmp_path / "wheels.html").write_text(PAGE)
    page = (tmp_path / "wheels.html").as_uri()
    result = CliRunner().invoke(install_k2.command, [*options, "--page", page, "--dry-run"])
    assert NAMES[index] in result.output


@pytest.mark.skipif(importlib.util.find_spec("k2") is not None, reason="k2 is installed")
def test_a_missing_k2_says_how_to_install_it():
    with pytest.raises(InputError, match="espnet-ext install-k2"):
        load_engine("k2")
