"""Dual coordinate descent for linear models, one against the rest, for up to sixteen classes at once.

Weights lie feature by feature, so one pass over a row's terms serves all the classes in a cache line. The SVM is
that of Hsieh et al. (2008), with the squared hinge; logistic regression is that of Yu, Huang and Lin (2011).
The bias is the weight of a feature that is always 1.
"""

import math
from typing import NamedTuple

import numpy as np

from wordodds.runtime.kernels import i64, inline, kernel
from wordodds.runtime.machine import LANES, add_lanes, add_scaled_lanes, prefetch
from wordodds.runtime.rows import Rows
from wordodds.runtime.threads import check_stopped

u64, f32 = np.uint64, np.float32
HINGE, LOGISTIC = range(2)
_SIGN, _DUAL, _NORM = range(3)
_VALUES_PER_CALL = 1 << 24  # Ctrl-C waits for a kernel to return.


class _Problem(NamedTuple):
    starts: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    costs: np.ndarray
    scales: np.ndarray  # Each feature's squared scale in each lane; empty if there is none.
    weights: np.ndarray
    state: np.ndarray  # For each row and lane: its sign, dual variable, and squared norm.
    rest: np.ndarray  # The passes that each row may sit out.
    room: np.ndarray


def solve(
    features: Rows,
    signs: np.ndarray,
    costs: np.ndarray,
    loss: int,
    scales: np.ndarray | None,
    tolerance: float,
    max_passes: int,
    seed: int,
) -> np.ndarray:
    """Weights, with the bias as a last row, for the columns of ±1 in `signs`.

    With `scales`, each class sees the features times its own column of them. The weights are still those of the
    features as given.
    """
    rows, classes = signs.shape
    lanes = 1 if classes == 1 else LANES
    state = np.zeros((rows, 3, lanes), f32)
    state[:, _SIGN, :classes] = signs
    squares = _aligned(0 if scales is None else features.width + 1, lanes)
    if scales is not None:
        np.square(scales, out=squares[:-1, :classes])
        squares[-1] = 1
    weights, room = _aligned(features.width + 1, lanes), _aligned(5, LANES)
    problem = _Problem(*features[:3], costs, squares, weights, state, np.zeros(rows, np.int8), room)
    random, step = (
        np.random.default_rng(seed),
        max(1, _VALUES_PER_CALL * rows // max(len(features.values), 1)),
    )
    active = np.flatnonzero(costs > 0)
    for done in range(max_passes):
        order = random.permutation(active)
        errors = np.zeros((2, LANES))
        for first in range(0, len(order), step):
            check_stopped()
            _descend(problem, order[first : first + step], loss, done, errors)
        if (errors[0] <= tolerance**2 * errors[1]).all():
            break
    return weights[:, :classes]


def _aligned(rows: int, lanes: int) -> np.ndarray:
    """Zeros whose rows do not straddle cache lines."""
    flat = np.zeros(rows * lanes + LANES, f32)
    skip = -flat.ctypes.data % 64 // 4
    return flat[skip : skip + rows * lanes].reshape(rows, lanes)


@inline
def _dot(problem: _Problem, table: np.ndarray, row: int, squared: bool) -> None:
    """The row, or its square, times `table`, into `room[0]`. Four sums take turns, so none waits for the last."""
    room, bias = problem.room, len(table) - 1
    values = range(u64(problem.starts[row]), u64(problem.starts[row + 1]))
    if table.shape[1] == 1:
        total = table[bias, 0]
        for at in values:
            value = problem.values[at]
            total += (value * value if squared else value) * table[problem.columns[at], 0]
        room[0, 0] = total
        return
    for lane in range(LANES):
        room[0, lane], room[1, lane], room[2, lane], room[3, lane] = table[bias, lane], 0, 0, 0
    for at in values:
        value = problem.values[at]
        prefetch(table, LANES * problem.columns[min(at + u64(24), u64(len(problem.columns) - 1))])
        add_lanes(
            room,
            LANES * i64(at & u64(3)),
            table,
            LANES * problem.columns[at],
            value * value if squared else value,
        )
    for lane in range(LANES):
        room[0, lane] += room[1, lane] + room[2, lane] + room[3, lane]


@inline
def _update(problem: _Problem, row: int) -> None:
    """Add the row, times the steps in `room[4]`, to the weights."""
    weights, scales, steps = problem.weights, problem.scales, problem.room[4]
    values = range(u64(problem.starts[row]), u64(problem.starts[row + 1]))
    if weights.shape[1] == 1:
        step = steps[0]
        for at in values:
            column = problem.columns[at]
            weights[column, 0] += step * problem.values[at] * (scales[column, 0] if len(scales) else f32(1))
    elif len(scales):
        for at in values:
            add_scaled_lanes(weights, LANES * problem.columns[at], steps, scales, problem.values[at])
    else:
        for at in values:
            add_lanes(weights, LANES * problem.columns[at], steps, 0, problem.values[at])
    for lane in range(weights.shape[1]):
        weights[len(weights) - 1, lane] += steps[lane]


@inline
def _logistic_dual(margin: float, dual: float, norm: float, cost: float) -> float:
    """The z = cost σ(u) at which u + margin + norm (z - dual) = 0, by Newton's method inside a bracket."""
    low, high = -margin - norm * (cost - dual), -margin + norm * dual
    u = z = -margin
    for _ in range(30):
        z = cost / (1 + math.exp(-u))
        error = u + margin + norm * (z - dual)
        if abs(error) < 1e-3:
            break
        low, high = (low, u) if error > 0 else (u, high)
        u -= error / (1 + norm * z * (1 - z / cost))
        if not low < u < high:
            u = (low + high) / 2
    return z


@kernel(fastmath={"reassoc"})
def _descend(problem: _Problem, order: np.ndarray, loss: int, done: int, errors: np.ndarray) -> None:
    """Visit these rows once. `errors` sums, by lane, the squared error in each margin and the weight that it has."""
    lanes, room = problem.weights.shape[1], problem.room
    for place in range(len(order)):
        row, soon, later = (
            order[place],
            order[min(place + 1, len(order) - 1)],
            order[min(place + 3, len(order) - 1)],
        )
        prefetch(problem.starts, later)
        if not problem.rest[soon]:
            for at in range(
                problem.starts[soon], min(problem.starts[soon + 1], problem.starts[soon] + 256), 16
            ):
                prefetch(problem.columns, at)
                prefetch(problem.values, at)
            for part in range(3):
                prefetch(problem.state, (3 * soon + part) * lanes)
        if problem.rest[row]:
            problem.rest[row] -= 1
            continue
        state, cost = problem.state[row], problem.costs[row]
        if done == 0:
            norm = f32(1)
            if len(problem.scales):
                _dot(problem, problem.scales, row, True)
            else:
                for at in range(u64(problem.starts[row]), u64(problem.starts[row + 1])):
                    norm += problem.values[at] * problem.values[at]
            for lane in range(lanes):
                state[_NORM, lane] = room[0, lane] if len(problem.scales) else norm

        _dot(problem, problem.weights, row, False)
        moved, slack = False, f32(math.inf)
        for lane in range(lanes):
            sign, dual, norm = state[_SIGN, lane], state[_DUAL, lane], state[_NORM, lane]
            room[4, lane] = 0
            if sign == 0:
                continue
            margin = sign * room[0, lane]
            if loss == HINGE:
                ridge = f32(0.5) / cost
                gradient = margin - f32(1) + ridge * dual
                new, stiffness, weight = max(dual - gradient / (norm + ridge), f32(0)), norm + ridge, f32(1)
                slack = min(slack, gradient if new == 0 and dual == 0 else f32(0))
            else:
                new = f32(_logistic_dual(margin, dual, norm, cost))
                weight, slack = max(new * (f32(1) - new / cost) / cost, f32(1e-12)), f32(0)
                stiffness = norm + f32(1) / (weight * cost)
            if new != dual:
                errors[0, lane] += weight * ((new - dual) * stiffness) ** 2
                errors[1, lane] += weight
                moved, room[4, lane], state[_DUAL, lane] = True, (new - dual) * sign, new
        if moved:
            _update(problem, row)
        elif done > 0:  # A row far beyond every margin is unlikely to matter soon.
            problem.rest[row] = min(slack * 8, 3)
