"""What NVIDIA's driver says about this machine. A build of torch that does not fit cannot ask."""

import ctypes
from pathlib import Path
from typing import NamedTuple

_NO_DEVICE = 100  # CUDA_ERROR_NO_DEVICE
_CAPABILITY_MAJOR, _CAPABILITY_MINOR = 75, 76  # CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_*
_PCI_DEVICES = Path("/sys/bus/pci/devices")
_NVIDIA_VENDOR, _DISPLAY_CLASS = "0x10de", "0x03"

Version = tuple[int, int]


class Gpu(NamedTuple):
    name: str
    capability: Version


class Driver(NamedTuple):
    cuda: Version  # the newest CUDA that it knows, as nvidia-smi shows it
    gpus: list[Gpu]  # those that this process may use
    error: str = ""  # why it does not start


def read_driver() -> Driver | None:
    """None if no driver is installed."""
    try:
        library = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
    version, count = ctypes.c_int(), ctypes.c_int()
    library.cuDriverGetVersion(ctypes.pointer(version))
    cuda = version.value // 1000, version.value % 1000 // 10
    status = library.cuInit(0)
    if status == _NO_DEVICE:
        return Driver(cuda, [])
    if status:
        name = ctypes.c_char_p()
        library.cuGetErrorName(status, ctypes.pointer(name))
        return Driver(cuda, [], name.value.decode() if name.value else f"error {status}")
    library.cuDeviceGetCount(ctypes.pointer(count))
    return Driver(cuda, [_read_gpu(library, index) for index in range(count.value)])


def has_nvidia_gpu() -> bool:
    """One that this process may use, or would with a driver that works."""
    driver = read_driver()
    if driver and not driver.error:
        return bool(driver.gpus)
    return any(
        (device / "vendor").read_text().startswith(_NVIDIA_VENDOR)
        and (device / "class").read_text().startswith(_DISPLAY_CLASS)
        for device in _PCI_DEVICES.glob("*")
    )


def _read_gpu(library: ctypes.CDLL, index: int) -> Gpu:
    device, major, minor = ctypes.c_int(), ctypes.c_int(), ctypes.c_int()
    name = ctypes.create_string_buffer(256)
    library.cuDeviceGet(ctypes.pointer(device), index)
    library.cuDeviceGetName(name, len(name), device)
    library.cuDeviceGetAttribute(ctypes.pointer(major), _CAPABILITY_MAJOR, device)
    library.cuDeviceGetAttribute(ctypes.pointer(minor), _CAPABILITY_MINOR, device)
    return Gpu(name.value.decode(), (major.value, minor.value))
