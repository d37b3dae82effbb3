"""Time and peak memory. Memory is read from Linux's /proc, and is NaN elsewhere."""

import ctypes
import gc
import math
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

IS_LINUX = sys.platform == "linux"
POLL = 0.01  # seconds between looks at a child process
clock = time.perf_counter


def processor_time():
    """Of this process and of the children that have ended."""
    return time.process_time() + os.times().children_user + os.times().children_system


def parse_arguments(parser):
    """With one more, which sets the clock."""
    global clock
    parser.add_argument("--cpu", action="store_true", help="count processor time, for a machine that is not idle")
    arguments = parser.parse_args()
    clock = processor_time if arguments.cpu else clock
    return arguments


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    megabytes: float


def _megabytes(field, process="self"):
    """A memory figure of a process; 0 once the process has ended."""
    if not IS_LINUX:
        return math.nan
    lines = Path(f"/proc/{process}/status").read_text().splitlines()
    return next((int(line.split()[1]) / 1024 for line in lines if line.startswith(field)), 0)


def cost_of_call(function):
    """The memory is the peak above what this process held before the call."""
    gc.collect()
    if IS_LINUX:
        ctypes.CDLL(None).malloc_trim(0)  # or the call would reuse freed pages unseen
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before, start = _megabytes("VmRSS"), clock()
    _kept_until_measured = function()
    return Cost(clock() - start, _megabytes("VmHWM") - before)


def cost_of_command(command, environment):
    """The time and the memory include the program's start."""
    with tempfile.TemporaryFile("w+") as log:
        start, peak = clock(), 0
        with subprocess.Popen(command, env=environment, stdout=log, stderr=log) as child:
            while child.poll() is None:
                peak = max(_megabytes("VmHWM", child.pid), peak)
                time.sleep(POLL)
        if child.returncode:
            log.seek(0)
            raise RuntimeError(log.read())
    return Cost(clock() - start, peak)


def least_costs(trials, rounds, patience):
    """The trials take turns, for `rounds` or until `patience` seconds are spent. Each keeps its fastest round."""
    costs, start = [], time.perf_counter()
    while len(costs) < rounds and (not costs or time.perf_counter() - start < patience):
        costs.append([trial() for trial in trials])
    return [min(own) for own in zip(*costs)]
