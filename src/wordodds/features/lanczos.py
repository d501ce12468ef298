"""The leading eigenvectors of A Aᵀ for a sparse A, by block Lanczos with full reorthogonalisation.

With G = A Aᵀ and a random block Q₁, each step makes Qⱼ₊₁ from the part of G Qⱼ that is orthogonal to all
earlier blocks. The eigenpairs (λ, s) of the small matrix QᵀGQ give the estimates (λ, Q s). This needs about a
third of the products that power iteration does, and A Aᵀ is never formed.
"""

import numpy as np

from wordodds.features.blas import combine, inner_products
from wordodds.features.products import multiply
from wordodds.runtime.notes import progress, warn
from wordodds.runtime.rows import Rows

# A value that is repeated exactly more often than this may be found fewer times than it occurs.
_BLOCK = 32


def leading_eigenvectors(
    rows: Rows, flipped: Rows, count: int, tolerance: float, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The `count` largest eigenvalues of `rows @ flipped`, falling, and their vectors as columns.

    It stops when ‖G u − λ u‖ ≤ 2 × tolerance × λ for each pair, which puts √λ within `tolerance` of a
    singular value. Call it inside `serial_blas`.
    """
    height, dtype = rows.height, rows.values.dtype
    next_check = min(3 * count + 6 * _BLOCK, height)
    most = min(4 * next_check, height)
    basis = np.empty((height, most), dtype, order="F")  # Columns that are never reached take no memory.
    projected = np.zeros((most, most))
    block = random.standard_normal((height, min(_BLOCK, height))).astype(dtype)
    size = 0
    with progress("Finding LSI dimensions", next_check) as advance:
        while True:
            block = _orthonormal(block, basis[:, :size], random)[:, : most - size]
            start, size = size, size + block.shape[1]
            basis[:, start:size] = block
            block = multiply(rows, multiply(flipped, np.ascontiguousarray(block)))
            # In exact arithmetic G Qⱼ is orthogonal to every block before Qⱼ₋₁.
            near = slice(max(start - _BLOCK, 0), size)
            projected[near, start:size] = inner_products(basis[:, near], block)
            block -= combine(basis[:, near], projected[near, start:size])
            advance(size - start)
            if size < next_check:
                continue
            values, vectors = np.linalg.eigh(projected[:size, :size], "U")
            values, vectors = values[::-1][:count], vectors[:, ::-1][:, :count]
            # G u − λ u is what is left of the last block, weighted by the last entries of s.
            squares = (vectors[start:] * (inner_products(block, block) @ vectors[start:])).sum(axis=0)
            allowed = 2 * tolerance * np.abs(values) + 16 * np.finfo(dtype).eps * values[0]
            converged = size == height or (squares <= allowed**2).all()
            if converged or size == most:
                if not converged:
                    warn("LSI stopped short of its tolerance, so its last dimensions are approximate.")
                return values, combine(basis[:, :size], vectors)
            next_check = min(size + size // 4, most)


def _orthonormal(block: np.ndarray, basis: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Orthonormal columns that span `block` outside `basis`, topped up at random if it has lost rank."""
    wanted = min(block.shape[1], len(block) - basis.shape[1])
    floor = 100 * np.finfo(block.dtype).eps
    while True:
        precise = block.astype(np.float64)
        squares, axes = np.linalg.eigh(inner_products(precise, precise))
        squares, axes = squares[-wanted:], axes[:, -wanted:]
        kept = squares > max(squares[-1] * max(floor**2, 1e-14), np.finfo(block.dtype).tiny)
        block = combine(block, axes[:, kept] / np.sqrt(squares[kept]))
        if not kept.all():
            fresh = random.standard_normal((len(block), wanted - kept.sum())) / np.sqrt(len(block))
            block = np.hstack([block, fresh.astype(block.dtype)])
        block -= combine(basis, inner_products(basis, block))
        # If that took little away, rounding cannot have left much of the basis behind (Kahan's test).
        squares, axes = np.linalg.eigh(inner_products(block, block))
        if squares[0] > 0.5 and squares[-1] < 2:
            return combine(block, axes / np.sqrt(squares))
