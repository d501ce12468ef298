"""Dual coordinate descent for linear models, one against the rest, for up to sixteen classes at once.

Weights lie feature by feature, so one pass over a row's terms serves all the classes in a cache line. The SVM is
that of Hsieh et al. (2008), with the squared hinge; logistic regression is that of Yu, Huang and Lin (2011).
The bias is the weight of a feature that is always 1.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from wordodds.features.lanes import aligned_zeros
from wordodds.runtime.kernels import inline, kernel
from wordodds.runtime.machine import prefetch
from wordodds.runtime.rows import Rows
from wordodds.runtime.threads import check_stopped
from wordodds.runtime.vectors import LANES, lanes_at, lowest_lane, set_lanes

u64, f32 = np.uint64, np.float32
HINGE, LOGISTIC = range(2)
_SIGN, _DUAL, _NORM = range(3)
_SUMS, _ERROR = range(2)
_VALUES_PER_CALL = 1 << 24  # Ctrl-C waits for a kernel to return.
_AHEAD = 24  # Terms whose weights are on their way.


class _Problem(NamedTuple):
    starts: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    costs: np.ndarray
    scales: np.ndarray  # Each feature's squared scale in each lane; empty if there is none.
    weights: np.ndarray
    state: np.ndarray  # For each row and lane: its sign, dual variable, and squared norm.
    rest: np.ndarray  # The passes that each row may sit out.
    # By lane: one row's scores, then its steps; the summed squared errors in the margins; and their weight.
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
    state = aligned_zeros(3 * rows, lanes, f32).reshape(rows, 3, lanes)
    state[:, _SIGN, :classes] = signs
    squares = aligned_zeros(0 if scales is None else features.width + 1, lanes, f32)
    if scales is not None:
        np.square(scales, out=squares[:-1, :classes])
        squares[-1] = 1
    weights, room = aligned_zeros(features.width + 1, lanes, f32), aligned_zeros(3, LANES, f32)
    problem = _Problem(*features[:3], costs, squares, weights, state, np.zeros(rows, np.int8), room)
    random, active = np.random.default_rng(seed), costs > 0
    step = max(1, _VALUES_PER_CALL * rows // (len(features.values) + rows))
    for done in range(max_passes):
        order = random.permutation(np.flatnonzero(active & (problem.rest == 0)))
        problem.rest[:] -= problem.rest > 0
        errors = np.zeros((2, LANES))
        for first in range(0, len(order), step):
            check_stopped()
            room[:] = 0
            _descend(problem, order[first : first + step], loss, done)
            errors += room[_ERROR:]
        if (errors[0] <= tolerance**2 * errors[1]).all():
            break
    return weights[:, :classes]


@inline
def _dot(problem: _Problem, table: np.ndarray, row: int, squared: bool) -> None:
    """The row, or its square, times `table`, into `room[_SUMS]`."""
    columns, end = problem.columns, u64(problem.starts[row + 1])
    if table.shape[1] == 1:
        total = table[len(table) - 1, 0]
        for at in range(u64(problem.starts[row]), end):
            value = problem.values[at]
            total += (value * value if squared else value) * table[columns[at], 0]
        problem.room[_SUMS, 0] = total
        return
    sums = lanes_at(table, LANES * (len(table) - 1))
    for at in range(u64(problem.starts[row]), end):
        value = problem.values[at]
        prefetch(table, LANES * columns[min(at + u64(_AHEAD), end - u64(1))])
        sums = sums + lanes_at(table, LANES * columns[at]) * (value * value if squared else value)
    set_lanes(problem.room, LANES * _SUMS, sums)


@inline
def _add_lanes(table: np.ndarray, row: int, lanes: Any) -> None:
    set_lanes(table, LANES * row, lanes_at(table, LANES * row) + lanes)


@inline
def _update(problem: _Problem, row: int) -> None:
    """Add the row, times the steps in `room[_SUMS]`, to the weights."""
    weights, scales, bias = problem.weights, problem.scales, len(problem.weights) - 1
    values = range(u64(problem.starts[row]), u64(problem.starts[row + 1]))
    if weights.shape[1] == 1:
        step = problem.room[_SUMS, 0]
        for at in values:
            column = problem.columns[at]
            weights[column, 0] += step * problem.values[at] * (scales[column, 0] if len(scales) else f32(1))
        weights[bias, 0] += step
        return
    steps = lanes_at(problem.room, LANES * _SUMS)
    for at in values:
        column, change = problem.columns[at], steps * problem.values[at]
        _add_lanes(weights, column, change * lanes_at(scales, LANES * column) if len(scales) else change)
    _add_lanes(weights, bias, steps)


@inline
def _hinge_dual(margin: Any, dual: Any, norm: Any, cost: float) -> tuple[Any, Any]:
    """The best dual variable, and the curvature there: of one class, or of sixteen."""
    ridge = f32(0.5) / cost
    return max(dual - (margin - f32(1) + dual * ridge) / (norm + ridge), f32(0)), norm + ridge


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


@inline
def _step_each(problem: _Problem, row: int, loss: int) -> tuple[bool, Any]:
    """Turn a row's scores into steps. Returns whether any is taken, and how far the row is beyond every margin."""
    state, cost, room = problem.state[row], problem.costs[row], problem.room
    moved, slack = False, f32(math.inf if loss == HINGE else 0)
    for lane in range(state.shape[1]):
        sign, dual, norm = state[_SIGN, lane], state[_DUAL, lane], state[_NORM, lane]
        margin, room[_SUMS, lane] = sign * room[_SUMS, lane], 0
        if sign == 0:
            continue
        if loss == HINGE:
            (new, stiffness), weight = _hinge_dual(margin, dual, norm, cost), f32(1)
        else:
            new = f32(_logistic_dual(margin, dual, norm, cost))
            weight = max(new * (f32(1) - new / cost) / cost, f32(1e-12))
            stiffness = norm + f32(1) / (weight * cost)
        slack = min(slack, margin - f32(1))
        if new != dual:
            room[_ERROR, lane] += weight * ((new - dual) * stiffness) ** 2
            room[_ERROR + 1, lane] += weight
            moved, room[_SUMS, lane], state[_DUAL, lane] = True, (new - dual) * sign, new
    return moved, slack


@inline
def _step_all(problem: _Problem, row: int) -> tuple[bool, float]:
    """`_step_each` for the hinge, in all lanes at once. A lane with no class counts as far beyond its margin."""
    state, room = problem.state[row], problem.room
    sign, dual = lanes_at(state, LANES * _SIGN), lanes_at(state, LANES * _DUAL)
    margin = sign * lanes_at(room, LANES * _SUMS) + (f32(1) - sign * sign) * f32(1e9)
    new, stiffness = _hinge_dual(margin, dual, lanes_at(state, LANES * _NORM), problem.costs[row])
    error, moved = (new - dual) * stiffness, new != dual
    set_lanes(state, LANES * _DUAL, new)
    set_lanes(room, LANES * _SUMS, (new - dual) * sign)
    _add_lanes(room, _ERROR, error * error)
    _add_lanes(room, _ERROR + 1, moved)
    return lowest_lane(f32(1) - moved) == 0, lowest_lane(margin) - f32(1)


@inline
def _fetch(problem: _Problem, order: np.ndarray, place: int) -> None:
    """Rows come in a random order, so ask for each part of one as soon as its address is known."""
    last, lanes = len(order) - 1, problem.weights.shape[1]
    row = order[min(place + 6, last)]
    prefetch(problem.starts, row)
    prefetch(problem.costs, row)
    row = order[min(place + 3, last)]
    for at in range(problem.starts[row] & -16, min(problem.starts[row + 1], problem.starts[row] + 128), 16):
        prefetch(problem.columns, at)
        prefetch(problem.values, at)
    for part in range(3):
        prefetch(problem.state, (3 * row + part) * lanes)
    row = order[min(place + 1, last)]
    if lanes > 1:
        for at in range(problem.starts[row], min(problem.starts[row + 1], problem.starts[row] + _AHEAD)):
            prefetch(problem.weights, LANES * problem.columns[u64(at)])


@kernel(fastmath={"reassoc"})
def _descend(problem: _Problem, order: np.ndarray, loss: int, done: int) -> None:
    """Visit these rows once, after so many passes."""
    lanes = problem.weights.shape[1]
    for place in range(len(order)):
        _fetch(problem, order, place)
        row = order[place]
        if done == 0:
            norm = f32(1)
            if len(problem.scales):
                _dot(problem, problem.scales, row, True)
            else:
                for at in range(u64(problem.starts[row]), u64(problem.starts[row + 1])):
                    norm += problem.values[at] * problem.values[at]
            for lane in range(lanes):
                problem.state[row, _NORM, lane] = problem.room[_SUMS, lane] if len(problem.scales) else norm
        _dot(problem, problem.weights, row, False)
        moved, slack = (
            _step_all(problem, row) if loss == HINGE and lanes > 1 else _step_each(problem, row, loss)
        )
        if moved:
            _update(problem, row)
        elif done > 0:  # A row far beyond every margin is unlikely to matter soon.
            problem.rest[row] = min(max(slack * 8, 0), 3)
