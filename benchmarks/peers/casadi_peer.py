"""The workloads in CasADi with IPOPT, by multiple shooting: the yardstick for open-loop solutions.

    python casadi_peer.py time [NAME...]      one solve from each judged start, as JSON lines
    python casadi_peer.py optima NAME...      draws 64 starts for held-out problems, and adds them to optima.json

Building the solver is never timed.
"""
import argparse
import json
import time
from pathlib import Path

import casadi
import numpy as np

from workloads import HELD_OUT, WORKLOADS

OPTIMA_FILE = Path(__file__).with_name("optima.json")
OPTIMA = json.loads(OPTIMA_FILE.read_text())


def make_solver(w):
    """Returns solve(start, states, controls), the cost of the local optimum that this guess leads to."""
    n, m, steps = len(w.start_low), len(w.u_low), w.horizon
    x, u = casadi.SX.sym("x", n, steps), casadi.SX.sym("u", m, steps)
    given = casadi.SX.sym("given", n + len(w.reference_bound))
    entries = casadi.vertsplit
    state, reference = entries(given)[:n], entries(given)[n:]
    cost, defects = 0, []
    for k in range(steps):
        cost += w.dt * w.stage(casadi, state, entries(u[:, k]), reference)
        defects.append(casadi.vertcat(*w.step(casadi, state, entries(u[:, k]))) - x[:, k])
        state = entries(x[:, k])
    program = {"x": casadi.vertcat(casadi.vec(x), casadi.vec(u)), "p": given, "g": casadi.vertcat(*defects),
               "f": cost + w.terminal(casadi, state, reference)}
    options = {"print_time": False, "ipopt": {"print_level": 0, "sb": "yes", "max_iter": 300}}
    ipopt = casadi.nlpsol("ipopt", "ipopt", program, options)
    free = np.full(n * steps, np.inf)
    bounds = {"lbx": np.r_[-free, np.tile(w.u_low, steps)], "ubx": np.r_[free, np.tile(w.u_high, steps)]}

    def solve(start, states, controls):
        found = ipopt(x0=np.r_[states.ravel(), controls.ravel()], p=start, lbg=0, ubg=0, **bounds)
        return float(found["f"]) if ipopt.stats()["success"] else np.inf

    return solve


def guesses(w, start):
    """Staying at the start, or a straight line to the middle of the starts, under the control in mid-range."""
    first = np.array(start[:len(w.start_low)])
    middle = [(low + high) / 2 if high < np.inf else max(low, 0) for low, high in zip(w.u_low, w.u_high)]
    ends = [first, (np.array(w.start_low) + w.start_high) / 2]
    return [(np.linspace(first, end, w.horizon), np.tile(middle, (w.horizon, 1))) for end in ends]


def time_solves(name):
    """One guess a start, which is IPOPT's fastest form even where it misses the optimum."""
    w, optimum = {**WORKLOADS, **HELD_OUT}[name], OPTIMA[name]
    solve = make_solver(w)
    began = time.perf_counter()
    costs = [solve(start, *guesses(w, start)[0]) for start in optimum["starts"]]
    seconds = time.perf_counter() - began
    ratio = np.mean(costs) / optimum["mean_cost"]
    return {"seconds": seconds, "gap_percent": 100 * (ratio - 1) if np.isfinite(ratio) else None}


def add_optima(name):
    w = HELD_OUT[name]
    solve = make_solver(w)
    low, high = w.start_low + [-b for b in w.reference_bound], w.start_high + w.reference_bound
    starts = [[float(f"{v:.5g}") for v in row] for row in np.random.default_rng(0).uniform(low, high, (64, len(low)))]
    costs = [round(min(solve(start, *guess) for guess in guesses(w, start)), 8) for start in starts]
    OPTIMA[name] = {"target_gap_percent": 1, "mean_cost": round(float(np.mean(costs)), 8), "costs": costs,
                    "starts": starts}
    OPTIMA_FILE.write_text("{\n" + ",\n".join(f"{json.dumps(k)}: {json.dumps(v)}" for k, v in OPTIMA.items()) + "\n}\n")
    return {"mean_cost": OPTIMA[name]["mean_cost"]}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("suite", choices=["time", "optima"])
    parser.add_argument("names", nargs="*", default=list(WORKLOADS))
    args = parser.parse_args()
    for case in args.names:
        print(json.dumps({"case": case, **(time_solves if args.suite == "time" else add_optima)(case)}), flush=True)
