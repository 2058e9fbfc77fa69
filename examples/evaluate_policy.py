"""Evaluates a saved policy with built-in features in NumPy.

usage: evaluate_policy.py FILE STATE... [REFERENCE...] [STEP]
"""

import json
import sys

import numpy as np

ACTIVATIONS = {"tanh": np.tanh, "sigmoid": lambda v: (1 + np.tanh(v / 2)) / 2,
               "relu": lambda v: np.maximum(v, 0), "softplus": lambda v: np.logaddexp(v, 0)}


def control(p, x, r=(), step=0):
    wrap = lambda angle: angle - 2 * np.pi * np.rint(angle / (2 * np.pi))
    f, net, anchor = p["features"], p["network"], p["anchor"]
    values = {"state": x, "sine": np.sin(x), "cosine": np.cos(x), "wrapped": wrap(x - f["centre"]), "reference": r,
              "progress": [np.clip(step, 0, f["horizon"] - 1) / f["horizon"]]}
    h = z = (np.array([values[kind][i] for kind, i in f["list"]]) - p["input"]["offset"]) / p["input"]["unit"]
    *hidden, last = net["layers"]
    for layer in hidden:
        h = ACTIVATIONS[net["activation"]](layer["weights"] @ h + layer.get("biases", 0))
    y = last["weights"] @ (np.append(h, z) if hidden and net["skip"] else h) + last.get("biases", 0)
    u = p["output"]["offset"] + p["output"]["unit"] * y
    if anchor:
        e = np.where(anchor["periodic"], wrap(x - anchor["goal"]), x - anchor["goal"])
        linear, s = anchor["control"] - anchor["gain"] @ e, min(np.sum((anchor["shape"] @ e) ** 2), 1)
        u = linear + s * s * (3 - 2 * s) * (u - linear)
    return np.clip(u, np.array(p["limits"]["low"], float), np.array(p["limits"]["high"], float))


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    with open(sys.argv[1], encoding="utf-8-sig") as file:
        policy = json.load(file)
    state, reference, rest = np.split(np.array(sys.argv[2:], float), np.cumsum([policy["states"], policy["references"]]))
    print(*control(policy, state, reference, *rest))
