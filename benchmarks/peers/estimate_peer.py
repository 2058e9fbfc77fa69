"""Backpropagation and the second-order algorithm on a 4-16-1 network, as jitted JAX scans.

    python estimate_peer.py backprop|second_order FILE

FILE is JSON with "weights", "inputs" (a row for each sample), "outputs", "rate" and "cap". The recursions, guards and
weight layout are costate's, in float32. Prints one JSON object: the time a sample of the fastest form tried, and the
final weights. Compilation is never timed.
"""
import json
import sys
import time
from pathlib import Path

import jax
import jax.numpy as jnp

INPUTS, HIDDEN = 4, 16
FIRST = (INPUTS + 1) * HIDDEN
SIZE = FIRST + HIDDEN + 1


def layers(w, x):
    """The input with a 1 for the bias, the hidden outputs, and the weights that read them."""
    padded = jnp.append(x, 1.0)
    return padded, jnp.tanh(padded @ w[:FIRST].reshape(INPUTS + 1, HIDDEN)), w[FIRST:-1]


def network(w, x):
    _, hidden, readout = layers(w, x)
    return readout @ hidden + w[-1]


def hessian_by_hand(w, x):
    padded, hidden, readout = layers(w, x)
    slope = 1 - hidden**2
    inner = jnp.kron(jnp.outer(padded, padded), jnp.diag(-2 * readout * hidden * slope))
    cross = jnp.pad(jnp.kron(padded[:, None], jnp.diag(slope)), ((0, 0), (0, 1)))
    return jnp.block([[inner, cross], [cross.T, jnp.zeros((HIDDEN + 1, HIDDEN + 1))]])


def trainer(job, hessian):
    """One sample's update of (w, Φ). Without a Hessian it is backpropagation."""

    def update(state, sample):
        (w, phi), (x, d) = state, sample
        prediction, h = jax.value_and_grad(network)(w, x)
        rate = jnp.minimum(job["rate"], job["cap"] / (h @ h))
        pull = rate * (d - prediction)
        if hessian is None:
            return (w + pull * h, phi), None
        turned = phi @ h
        safe = (h @ turned > 0) & (rate * (h @ turned) <= 1) & (turned @ turned <= 100 * (h @ h))
        phi = jnp.where(safe, phi, jnp.eye(SIZE)) + pull * hessian(w, x)
        return (w + pull * jnp.where(safe, turned, h), phi), None

    return update


def measure(job, hessian, unroll):
    samples = jnp.asarray(job["inputs"]), jnp.asarray(job["outputs"])
    start = jnp.asarray(job["weights"]), None if hessian is None else jnp.eye(SIZE)
    run = jax.jit(lambda state, data: jax.lax.scan(trainer(job, hessian), state, data, unroll=unroll)[0][0])
    weights = run(start, samples).block_until_ready()
    times = []
    for _ in range(7):
        began = time.perf_counter()
        run(start, samples).block_until_ready()
        times.append(time.perf_counter() - began)
    return {"ns_per_sample": 1e9 * sorted(times)[3] / len(job["outputs"]), "weights": weights.tolist()}


def main():
    forms = {"backprop": [(None, 1), (None, 4)], "second_order": [(jax.hessian(network), 1), (hessian_by_hand, 1)]}
    if len(sys.argv) != 3 or sys.argv[1] not in forms:
        sys.exit(__doc__)
    job = json.loads(Path(sys.argv[2]).read_text())
    results = [measure(job, *form) for form in forms[sys.argv[1]]]
    print(json.dumps(min(results, key=lambda result: result["ns_per_sample"])))


if __name__ == "__main__":
    main()
