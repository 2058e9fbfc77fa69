"""The `recording` case of `scripts/bench critic` in vectorised NumPy: the diesel engine, with f and g unknown.

`recording` is NumPy at its best, on the library's own algorithm: moments formed once, averaged over blocks, compressed
by QR, and iterated on with the noise compensated. `recording_plain` is the usual form: a window from every sample, and
least squares on all of them each iteration. Both leave out the library's safety gates, which favours them.
"""

import json
import os
import statistics
import time

for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(name, "1")

import numpy as np  # noqa: E402
from scipy.linalg import expm, solve_continuous_are  # noqa: E402

A = np.array([
    [-0.4125, -0.0248, 0.0741, 0.0089, 0, 0],
    [101.5873, -7.2651, 2.7608, 2.8068, 0, 0],
    [0.0704, 0.0085, -0.0741, -0.0089, 0, 0.02],
    [0.0878, 0.2672, 0, -0.3674, 0.0044, 0.3962],
    [-1.8414, 0.099, 0, 0, -0.0343, -0.033],
    [0, 0, 0, -359, 187.5364, -87.0316],
])
B = np.array([[-0.0042, 0.0064], [-1.036, 1.5849], [0.0042, 0], [0.1261, 0], [0, -0.0168], [0, 0]])
Q = np.diag([1, 1, 0.1, 0.1, 0.1, 0.1])
R = np.eye(2)
N, M = B.shape
PERIOD, SAMPLES, BLOCK = 1e-3, 1001, 32
ROW, COLUMN = np.triu_indices(N)
SIZE = len(ROW)
PAIRS = np.zeros((SIZE, N, N))  # from the monomials to x xᵀ
PAIRS[np.arange(SIZE), ROW, COLUMN] = PAIRS[np.arange(SIZE), COLUMN, ROW] = 1


def record(runs, random):
    """States and held controls, indexed by (variable, run, sample), under ten sines a control."""
    step = expm(np.block([[A, B], [np.zeros((M, N + M))]]) * PERIOD)[:N]
    times = PERIOD * np.arange(runs * SAMPLES).reshape(runs, SAMPLES)
    frequencies = np.geomspace(1, 100, 10 * M).reshape(10, M).T
    u = np.stack([np.sqrt(0.2) * sum(np.sin(w * times + random.uniform(0, 2 * np.pi)) for w in row) for row in frequencies])
    x = np.empty((N, runs, SAMPLES))
    x[:, :, 0] = random.uniform(-1, 1, (N, runs))
    for k in range(SAMPLES - 1):
        x[:, :, k + 1] = step @ np.vstack([x[:, :, k], u[:, :, k]])
    return x, u


def weights_of(matrix):
    """The weights of the quadratic form on the monomials."""
    return (matrix + matrix.T)[ROW, COLUMN] / np.where(ROW == COLUMN, 2, 1)


def triangles(x, u):
    """The QR triangles of the block means and the block contrasts of φ, ∫uxᵀ, ∫φ and ∫Q."""
    blocks = x.shape[2] // BLOCK
    x, u = x[:, :, : blocks * BLOCK], u[:, :, : blocks * BLOCK]
    y = np.zeros((2 * SIZE + M * N + 1,) + x.shape[1:])
    phi = np.multiply(x[ROW], x[COLUMN], out=y[:SIZE])
    steps = y[SIZE:, :, 1:]
    steps[: M * N] = (u[:, None, :, :-1] * (x[None, :, :, :-1] + x[None, :, :, 1:])).reshape(M * N, x.shape[1], -1)
    np.add(phi[:, :, :-1], phi[:, :, 1:], out=steps[M * N : -1])
    steps[-1] = np.tensordot(weights_of(Q), steps[M * N : -1], 1)
    np.cumsum(steps, axis=2, out=steps)
    averages = np.stack([np.ones(BLOCK), (-1.0) ** np.arange(BLOCK)], axis=1) / BLOCK
    both = (y.reshape(-1, BLOCK) @ averages).reshape(len(y), -1, blocks, 2)
    both[SIZE:] *= PERIOD / 2
    both -= both.mean(axis=2, keepdims=True)
    return [np.linalg.qr(both[..., kind].reshape(len(y), -1).T, mode="r") for kind in range(2)]


def learn(x, u):
    signal, noise = triangles(x, u)
    gain = np.zeros((M, N))  # u = gain x
    to_rows = np.zeros((len(signal), SIZE + M * N + 1))
    to_rows[:SIZE, :SIZE] = np.eye(SIZE)
    to_rows[SIZE : SIZE + M * N, SIZE:-1] = 2 * np.kron(R, np.eye(N))
    to_rows[-1, -1] = -1
    weights = np.zeros(SIZE)
    for _ in range(100):
        to_rows[SIZE + M * N : -1, SIZE:-1] = -2 * (R @ gain @ PAIRS).reshape(SIZE, -1)
        to_rows[SIZE + M * N : -1, -1] = -weights_of(gain.T @ R @ gain)
        rows, contrasts = np.linalg.qr(signal @ to_rows, mode="r"), noise @ to_rows
        inverse = np.linalg.inv(rows[:-1, :-1])
        whitened = contrasts[:, :-1] @ inverse
        share = min(1, rows[-1, -1] ** 2 / np.sum((whitened @ rows[:-1, -1] - contrasts[:, -1]) ** 2))
        normal = np.eye(len(inverse)) - share * whitened.T @ whitened
        solution = inverse @ np.linalg.solve(normal, rows[:-1, -1] - share * whitened.T @ contrasts[:, -1])
        change = np.linalg.norm(solution[:SIZE] - weights)
        weights, gain = solution[:SIZE], solution[SIZE:].reshape(M, N)
        if change <= 1e-6 * np.linalg.norm(weights):
            break
    return weights


def learn_plainly(x, u, window=300):
    def change(values):
        return (values[:, :, window:] - values[:, :, :-window]).reshape(len(values), -1).T

    def integral(ends):
        return change(np.pad(np.cumsum(ends, axis=2), ((0, 0), (0, 0), (1, 0)))) * (PERIOD / 2)

    phi = x[ROW] * x[COLUMN]
    rise, squares = change(phi), integral(phi[:, :, 1:] + phi[:, :, :-1])
    cross = integral((u[:, None, :, :-1] * (x[:, :, 1:] + x[:, :, :-1])).reshape(M * N, x.shape[1], -1))
    gain, weights = np.zeros((M, N)), np.zeros(SIZE)
    for _ in range(100):
        rows = np.hstack([rise, 2 * (cross @ np.kron(R, np.eye(N)) - squares @ (R @ gain @ PAIRS).reshape(SIZE, -1))])
        solution = np.linalg.lstsq(rows, -squares @ weights_of(Q + gain.T @ R @ gain), rcond=None)[0]
        last, weights, gain = weights, solution[:SIZE], solution[SIZE:].reshape(M, N)
        if np.linalg.norm(weights - last) <= 1e-6 * np.linalg.norm(weights):
            break
    return weights


def main():
    optimum = weights_of(solve_continuous_are(A, B, Q, R))
    for case, method, runs in (("recording", learn, 20), ("recording", learn, 200), ("recording_plain", learn_plainly, 20)):
        x, u = record(runs, np.random.default_rng(0))
        weights = method(x, u)
        times = []
        while len(times) < 5 or sum(times) < 0.5:
            began = time.perf_counter()
            method(x, u)
            times.append(time.perf_counter() - began)
        seconds, samples = statistics.median(times), runs * SAMPLES
        error = np.linalg.norm(weights - optimum) / np.linalg.norm(optimum)
        print(json.dumps({"case": case, "samples": samples, "seconds": seconds,
                          "ns_per_sample": 1e9 * seconds / samples, "weight_error": error}))


if __name__ == "__main__":
    main()
