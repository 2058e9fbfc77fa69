"""Times SciPy and SLICOT (through slycot) on the cases of suites/riccati.cpp.

usage: riccati_peer.py [CASE...]

Prints one JSON object a line. `microseconds` is the faster peer's median. Each peer has its best form: one BLAS
thread, no gain computed, and for SLICOT the quicker of its two solvers, with B R^-1 B' formed beforehand.
"""

import json
import os
import statistics
import sys
import time

os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
import scipy.linalg
import slycot

CASES = [f"{domain}_{states}" for domain in ("discrete", "continuous") for states in (4, 12, 50)]


def scattered(rows, columns, salt):
    k = np.arange(rows * columns, dtype=np.int64).reshape(rows, columns) + salt
    return np.asfortranarray((k * k * k * 7919 + k * 104729) % 10007 / 5003.5 - 1)


def median_microseconds(work, duration=0.5):
    work()
    times, spent = [], 0.0
    while len(times) < 5 or spent < duration:
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
        spent += times[-1]
    return 1e6 * statistics.median(times)


def time_case(case):
    domain, n = case.split("_")[0], int(case.split("_")[1])
    m = max(n // 3, 1)
    a, b = scattered(n, n, 1) * 2 / np.sqrt(n), scattered(n, m, 5000)
    q, r, g = np.eye(n, order="F"), np.eye(m, order="F"), np.asfortranarray(b @ b.T)
    by_scipy = getattr(scipy.linalg, f"solve_{domain}_are")
    letter = domain[0].upper()
    solvers = {
        "scipy": lambda: by_scipy(a, b, q, r),
        # SB02MD overwrites its arguments.
        "slicot_sb02md": lambda: slycot.sb02md(n, a.copy("F"), g, q.copy("F"), letter, hinv="I")[0],
        "slicot_sb02od": lambda: slycot.sb02od(n, m, a, b, q, r, letter)[0],
    }
    trace = np.trace(solvers["scipy"]())
    for name, solve in solvers.items():
        if not np.isclose(np.trace(solve()), trace, rtol=1e-8):
            sys.exit(f"{name} disagrees with SciPy on {case}")
    times = {f"{name}_microseconds": median_microseconds(solve) for name, solve in solvers.items()}
    return {"case": case, "microseconds": min(times.values()), "trace": trace, **times}


if __name__ == "__main__":
    for chosen in sys.argv[1:] or CASES:
        if chosen not in CASES:
            sys.exit(f"'{chosen}' is not one of the cases {CASES}")
        print(json.dumps(time_case(chosen)), flush=True)
