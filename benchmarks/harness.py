"""Timing, the machine's matrix-multiply limit, and one line of output per comparison."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

lazy import torch
lazy from torch.nn import functional

lazy from emotrace.training.devices import best_device, has_bf16

BYTES_PER_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


def seconds(work: Callable[[], Any], repeats: int = 1) -> float:
    """The shortest of `repeats` runs. GPU work must end by reading its result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


class Cost(NamedTuple):
    seconds: float
    gigabytes: float  # at the peak of its largest process

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.gigabytes:.2f} GB"


def cost_of(command: str, folder: Path = Path()) -> Cost:
    """Run a shell command. Its peak includes this process's, so call this before any big import."""
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        process = subprocess.Popen(command, shell=True, cwd=folder, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        elapsed, process.returncode = time.perf_counter() - start, status
        if status:
            log.seek(0)
            sys.exit(f"error: {command} failed:\n{log.read()}")
    return Cost(elapsed, usage.ru_maxrss * BYTES_PER_RSS_UNIT / 1e9)


def precisions() -> list[tuple[str, Any]]:
    """The name and type of each precision that is in hardware here."""
    both = [("fp32", torch.float32), ("bf16", torch.bfloat16)]
    return both if has_bf16(best_device()) else both[:1]


@cache
def matmul_limit(dtype: Any) -> float:
    """The best GFLOPS of a 768 to 3072 linear layer here, on any of PyTorch's back ends."""
    device = best_device()
    weight = torch.randn(3072, 768, dtype=dtype, device=device)
    kernel = weight[:, :, None, None]
    routes = [lambda x: functional.linear(x, weight)]
    if device.type == "cpu":  # On a GPU, convolutions round fp32 to TF32.
        routes.append(lambda x: functional.conv2d(x[None, :, None].permute(0, 3, 1, 2), kernel))
    if device.type == "cpu" and torch.backends.mkldnn.is_available():
        routes.append(lambda x: torch.ops.mkldnn._linear_pointwise(x, weight, None, "none", [], ""))
    rates = []
    for rows in (512, 1024, 2048) if device.type == "cpu" else (16384, 65536):
        inputs = torch.randn(rows, 768, dtype=dtype, device=device)
        for route in routes:
            best = seconds(lambda: route(inputs)[0, 0].max().item(), 10)  # noqa: B023
            rates.append(2 * rows * weight.numel() / best / 1e9)
    return max(rates)


def show(
    work: str,
    baseline_name: str,
    ours_seconds: float,
    baseline_seconds: float,
    gflop: float | None = None,
    dtype: Any = None,
) -> None:
    """Print the ratio and, given the work's multiplications, its share of the limit."""
    line = (
        f"{work}: {baseline_seconds / ours_seconds:.1f}x {baseline_name} "
        f"({ours_seconds:.3g} s against {baseline_seconds:.3g} s)"
    )
    if gflop is not None:
        limit = matmul_limit(dtype)
        line += f", {gflop / ours_seconds / limit:.0%} of {limit:.0f} GFLOPS"
    print(line, flush=True)
