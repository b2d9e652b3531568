"""The driver is a mock of the calls in NVIDIA's cuda.h. torch is PyPI's build, for CUDA 13."""

import ctypes
import shlex
import tomllib

import pytest
import torch
from click.testing import CliRunner
from packaging.requirements import Requirement

from espnet_ext import gpu_check, nvidia_driver
from espnet_ext.cli import doctor
from espnet_ext.errors import InputError
from espnet_ext.steps.set_up import check_gpu
from tests.commands import ROOT

K80, V100, A100 = ("Tesla K80", 3, 7), ("Tesla V100", 7, 0), ("A100", 8, 0)
L40, RTX_5090 = ("L40", 8, 9), ("RTX 5090", 12, 0)


class MockDriver:
    def __init__(self, version, gpus, status):
        self.version, self.gpus, self.status = version, gpus, status

    def cuDriverGetVersion(self, version):
        version[0] = self.version

    def cuInit(self, flags):
        return self.status

    def cuGetErrorName(self, status, name):
        name[0] = {803: b"CUDA_ERROR_SYSTEM_DRIVER_MISMATCH"}.get(status)

    def cuDeviceGetCount(self, count):
        count[0] = len(self.gpus)

    def cuDeviceGet(self, device, index):
        device[0] = index

    def cuDeviceGetName(self, name, size, device):
        name.value = self.gpus[device.value][0].encode()

    def cuDeviceGetAttribute(self, value, attribute, device):
        value[0] = self.gpus[device.value][{75: 1, 76: 2}[attribute]]


@pytest.fixture
def machine(monkeypatch):
    """Sets up a machine on which torch's computation fails. The version None means no driver."""

    def fail():
        raise RuntimeError("CUDA error: out of memory\nFor debugging consider passing")

    def set_up(version, gpus=(), status=0, torch_cuda="13.0"):
        def load(name, *arguments, **options):
            if name != "libcuda.so.1":
                return real_load(name, *arguments, **options)
            if version is None:
                raise OSError("cannot open shared object file")
            return MockDriver(version, gpus, status)

        monkeypatch.setattr(ctypes, "CDLL", load)
        monkeypatch.setattr(torch.version, "cuda", torch_cuda)

    real_load, flags = ctypes.CDLL, "sm_75 sm_80 sm_86 sm_90 sm_100 sm_120"
    monkeypatch.setattr(gpu_check, "_compute_on_gpu", fail)
    monkeypatch.setattr(torch._C, "_cuda_getArchFlags", lambda: flags, raising=False)
    return set_up


def refusal():
    with pytest.raises(InputError) as caught:
        gpu_check.require_usable_gpu()
    return str(caught.value)


@pytest.mark.parametrize(
    ("version", "gpus", "torch_cuda", "cause", "build"),
    [
        (12020, [A100], "13.0", "driver supports only CUDA 12.2", "cu126"),
        (12090, [L40], "13.0", "driver supports only CUDA 12.9", "cu126"),
        (12080, [V100], "13.0", "driver supports only CUDA 12.8", "cu126"),
        (13000, [A100, V100], "13.0", "Tesla V100 (compute capability 7.0)", "cu126"),
        (13010, [RTX_5090], None, "built without CUDA", "cu130"),
    ],
)
def test_the_build_to_install_is_named(machine, version, gpus, torch_cuda, cause, build):
    machine(version, gpus, torch_cuda=torch_cuda)
    explanation, command = refusal().split("\n")
    assert cause in explanation
    *_, package, _, index = shlex.split(command)
    assert index == f"https://download.pytorch.org/whl/{build}"
    # A build that met no pin would be replaced by the next installation.
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pins = {pin.name: pin.specifier for pin in map(Requirement, project["dependencies"])}
    name, advised = package.split("==")
    assert advised.endswith(f"+{build}") and advised in pins[name]


@pytest.mark.parametrize(
    ("version", "gpus", "status", "ending"),
    [
        (None, [], 0, "no NVIDIA driver is installed"),
        (13000, [], 100, "finds none with CUDA_VISIBLE_DEVICES='-1'"),
        (13000, [], 803, "does not start (CUDA_ERROR_SYSTEM_DRIVER_MISMATCH)"),
        (13000, [], 12345, "does not start (error 12345)"),
        (11040, [V100], 0, "Update the driver to one for CUDA 12.6"),
        (11040, [K80], 0, "supports the Tesla K80"),
        (13000, [L40], 0, ": CUDA error: out of memory"),
    ],
)
def test_other_causes_advise_no_build(machine, monkeypatch, version, gpus, status, ending):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    machine(version, gpus, status)
    message = refusal()
    assert ending in message and "pip" not in message


def test_the_table_of_builds_holds_for_the_installed_torch():
    if torch.version.cuda is None:
        pytest.skip("torch is built without CUDA")
    listed = gpu_check.BUILDS[tuple(map(int, torch.version.cuda.split(".")))]
    assert set(listed) == set(gpu_check._installed_capabilities())


def test_the_step_passes_only_with_a_real_gpu():
    result = CliRunner().invoke(check_gpu.as_command())
    if torch.cuda.is_available():
        assert result.exit_code == 0 and nvidia_driver.read_driver().gpus
    else:
        assert isinstance(result.exception, InputError)


@pytest.mark.parametrize(
    ("version", "gpus", "status", "vendor", "complaint"),
    [
        (12020, [A100], 0, "0x10de", "cu126"),
        (None, [], 0, "0x10de", "no NVIDIA driver"),
        (None, [], 0, "0x8086", None),
        (13000, [], 100, "0x10de", None),  # a job that asked for no GPU
    ],
)
def test_doctor_checks_a_gpu_if_there_is_one(
    machine, monkeypatch, tmp_path, version, gpus, status, vendor, complaint
):
    machine(version, gpus, status)
    (tmp_path / "card").mkdir()
    (tmp_path / "card/vendor").write_text(f"{vendor}\n")
    (tmp_path / "card/class").write_text("0x030200\n")
    monkeypatch.setattr(nvidia_driver, "_PCI_DEVICES", tmp_path)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(doctor, "_PACKAGES", {})
    result = CliRunner().invoke(doctor.command)
    assert "engine native on cpu: ok" in result.output
    if complaint:
        assert complaint in str(result.exception)
    else:
        assert result.exit_code == 0 and "GPUs: none" in result.output
