"""Runs each suite and then its peer, and prints Markdown tables. A ratio is the peer's time divided by ours."""
import argparse
import json
import math
import os
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean, median

HERE = Path(__file__).resolve().parent
JAX_BUDGET = 40


def results(*command, **options):
    output = subprocess.run([str(word) for word in command], stdout=subprocess.PIPE, check=True, text=True, **options)
    return [json.loads(line) for line in output.stdout.splitlines()]


def ours(*words):
    return results(HERE.parent.parent / "scripts/bench", *words)


def peer(name, *words, cores=None):
    pin = (lambda: os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])) if cores else None
    return results(sys.executable, HERE / f"{name}_peer.py", *words, preexec_fn=pin)


def matching(rows, **fields):
    return [row for row in rows if fields.items() <= row.items()]


def gradient(_):
    yield "scalar", "case", "ours, 1 core (ns)", "ours, 2 cores", "JAX, 1 core", "JAX, 2 cores", "ratio, 1", "ratio, 2", \
        "share of peak"
    mine = ours("gradient")
    for scalar in ("float", "double"):
        flags = ["--double"] if scalar == "double" else []
        ratios = []
        for one, two in zip(*(peer("jax", "gradient", *flags, cores=cores) for cores in (1, 2))):
            single, double = matching(mine, case=one["case"], scalar=scalar)
            times = [row["ns_per_step"] for row in (single, double, one, two)]
            ratios.append((times[2] / times[0], min(times[2:]) / times[1]))
            yield scalar, one["case"], *times, *ratios[-1], double["peak_fraction"]
        yield scalar, "geometric mean", *[""] * 4, *map(geometric_mean, zip(*ratios)), ""


def train(args):
    yield "case", "worst gap (%)", "median gap (%)", "to target (s)", "whole call (s)", "JAX (s)", "JAX's gap (%)", "ratio"
    mine = ours("train", "--seeds", 10)
    theirs = [row for seed in range(args.seeds) for row in peer("jax", "train", "--seed", seed, "--seconds", JAX_BUDGET)]
    for case in dict.fromkeys(row["case"] for row in mine):
        runs, rivals = matching(mine, case=case), matching(theirs, case=case)
        gaps = [run["gap_percent"] for run in runs]
        reached = median(run["seconds_to_target"] or math.inf for run in runs)
        rival = median(run["seconds"] if run["reached"] else JAX_BUDGET for run in rivals)
        yield case, max(gaps), median(gaps), reached, median(run["seconds"] for run in runs), rival, \
            median(run["gap_percent"] for run in rivals), rival / reached


def open_loop(_):
    yield "case", "gap (%)", "ours (s)", "CasADi (s)", "CasADi's gap (%)", "ratio"
    for mine, theirs in zip(ours("open_loop"), peer("casadi", "time")):
        yield mine["case"], round(mine["gap_percent"], 3), mine["seconds"], theirs["seconds"], theirs["gap_percent"], \
            theirs["seconds"] / mine["seconds"]


def riccati(_):
    yield "case", "ours (µs)", "faster of SciPy and SLICOT (µs)", "ratio"
    theirs = peer("riccati")
    for mine in ours("riccati"):
        rival = matching(theirs, case=mine["case"])[0]["microseconds"]
        yield mine["case"], mine["microseconds"], rival, rival / mine["microseconds"]


def critic(_):
    yield "NumPy's form", "samples", "ours (ms)", "NumPy (ms)", "ratio"
    mine = ours("critic", "recording")
    for theirs in peer("critic"):
        for run in matching(mine, samples=theirs["samples"]):
            yield theirs["case"], run["samples"], 1e3 * run["seconds"], 1e3 * theirs["seconds"], \
                theirs["seconds"] / run["seconds"]


def estimate(_):
    yield "case", "ours (ns)", "peer (ns)", "ratio"
    for row in ours("estimate", "--samples", 1_000_000):
        rival = row.get("peer_ns_per_sample")
        yield row["case"], row["ns_per_sample"], rival or "", rival / row["ns_per_sample"] if rival else ""


def latency(_):
    yield "case", "library (ns)", "exported C (ns)", "plain Eigen (ns)", "ratio"
    for row in ours("latency"):
        times = [row[f"{kind}ns_per_call"] for kind in ("", "exported_", "plain_eigen_")]
        yield row["case"], *times, times[2] / times[0]


def cell(value):
    return f"{float(f'{value:.3g}'):g}" if isinstance(value, float) else str(value)


if __name__ == "__main__":
    SUITES = {suite.__name__: suite for suite in (gradient, train, open_loop, riccati, critic, estimate, latency)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", default=list(SUITES), metavar="SUITE", help=", ".join(SUITES))
    parser.add_argument("--seeds", type=int, default=1, help="of JAX's training, which takes ten minutes a seed")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(SUITES):
        parser.error(f"there is no suite {min(unknown)}")
    for name in arguments.suites:
        header, *rows = SUITES[name](arguments)
        print(f"\n## {name}\n")
        for row in (header, ["---"] * len(header), *rows):
            print("|", " | ".join(map(cell, row)), "|", flush=True)
