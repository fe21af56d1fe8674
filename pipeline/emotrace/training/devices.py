"""Where training and prediction run, and at what precision."""

import ctypes
import os
import platform
import sys
from dataclasses import dataclass

import torch

from emotrace.common.errors import EmotraceError
from emotrace.params import Compute

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h
# With AVX-512, oneDNN multiplies up to twice as fast as PyTorch's default. Without, it is slower.
PREFER_ONEDNN = (
    torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
)


@dataclass(frozen=True)
class Worker:
    """This process's place among those that train together."""

    device: torch.device
    rank: int = 0
    count: int = 1

    @property
    def share(self) -> slice:
        """The rows of a batch that fall to this process."""
        return slice(self.rank, None, self.count)


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def choose_device(name: str | None) -> torch.device:
    """The device that a user named, or the best one."""
    if name is None:
        return best_device()
    gpus = [f"cuda:{number}" for number in range(torch.cuda.device_count())]
    known = ["cpu", *(["cuda", *gpus] if gpus else [])]
    if name not in known:
        raise EmotraceError(f"there is no device {name!r} here: use {' or '.join(known)}")
    return torch.device(name)


def has_bf16(device: torch.device) -> bool:
    """Whether bf16 is in hardware. Emulated, it is slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    abilities = torch.cpu.get_capabilities()
    # ARM's flag is left out: not every PyTorch build for it has fast bf16 kernels.
    return any(abilities.get(name) for name in ("avx512_bf16", "amx_bf16"))


def reuse_freed_memory() -> None:
    """Stop glibc from handing freed tensors back to the kernel, only to fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(M_MMAP_THRESHOLD, 256 << 20)
        ctypes.CDLL(None).mallopt(M_TRIM_THRESHOLD, 1 << 30)


def spread_over_processes(compute: Compute) -> None:
    """Replace this program with copies under `accelerate launch`, if `compute` asks for several."""
    total = compute.processes * compute.hosts
    if total == 1 or "LOCAL_RANK" in os.environ:
        return
    if 0 < (gpus := torch.cuda.device_count()) < compute.processes:
        raise EmotraceError(
            f"compute.processes is {compute.processes}, but this host has {gpus} GPU(s): lower it"
        )
    address, port = os.environ.get("EMOTRACE_MAIN_HOST", "127.0.0.1:29500").rsplit(":", 1)
    options = {
        "num_processes": total,
        "num_machines": compute.hosts,
        "machine_rank": os.environ.get("EMOTRACE_HOST_RANK", 0),
        "main_process_ip": address,
        "main_process_port": port,
        # Left alone, accelerate gives each process one thread.
        "num_cpu_threads_per_process": max(1, torch.get_num_threads() // compute.processes),
        "mixed_precision": "no",
        "dynamo_backend": "no",
    }
    # Despite its name, --multi_gpu only selects torchrun, which also starts CPU processes.
    launcher = [sys.executable, "-m", "accelerate.commands.launch", "--multi_gpu"]
    flags = [f"--{name}={value}" for name, value in options.items()]
    os.execv(sys.executable, [*launcher, *flags, *sys.argv])


def writes_outputs() -> bool:
    """Whether this is the one process on its host that saves files."""
    return os.environ.get("LOCAL_RANK", "0") == "0"
