"""The limiter alone, from limiter_bench."""

import json
import statistics
import subprocess
from collections import defaultdict

from stage import BUILD, spread


def nanoseconds(pattern):
    """Each matching benchmark's time for one call, in five interleaved rounds."""
    report = subprocess.run([BUILD / "bin/limiter_bench", f"--benchmark_filter={pattern}", "--benchmark_format=json",
                             "--benchmark_repetitions=5", "--benchmark_min_time=0.2",
                             "--benchmark_enable_random_interleaving=true"], check=True, capture_output=True).stdout
    times = defaultdict(list)
    for run in json.loads(report)["benchmarks"]:
        if run["run_type"] == "iteration":
            times[run["name"]].append(run["real_time"])
    return times


def decisions():
    times = {name: statistics.median(values) for name, values in nanoseconds("^(bareLookup|decide/)").items()}
    lines = [f"\n    {clients:>9,}" + "".join(f"{times[f'{name}/{clients}']:6.0f}" for name in ("bareLookup", "decide/one", "decide/three"))
             for clients in (1_000, 100_000, 1_000_000)]
    return True, "clients, and ns for a bare lookup, one limit and three:" + "".join(lines)


def threads():
    times = nanoseconds("^decideOnThreads")
    one, two = (times[f"decideOnThreads/1000/real_time/threads:{count}"] for count in (1, 2))
    return True, f"two threads decide {spread([a / b for a, b in zip(one, two)])} times as fast as one"


ROWS = {"limiter": decisions, "limiter-threads": threads}
