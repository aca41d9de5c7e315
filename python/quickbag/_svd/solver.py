"""scikit-learn's randomized SVD, without its large dense blocks.

A is the input or its transpose, whichever has more rows. scikit-learn multiplies a random block Z
by A and by Aᵀ in turn, and factorizes each product. The result depends only on the span of Z. So
here one native pass computes AᵀA Z, and the tall block A Z is neither stored nor factorized.

AᵀA has the square of A's condition number. Where that would lose digits, the first and the last
step form A Z, as scikit-learn does. The steps between need not: each column of Z is then nearly
orthogonal to the larger singular vectors, so its rounding error is relative to its own size.
"""

import math
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy import linalg

from quickbag import _native
from quickbag._config import get_thread_limit
from quickbag._io.sparse import CsrMatrix
from quickbag._svd.blas import limit_blas_threads
from quickbag._svd.products import Dense, multiply_dense, multiply_gram

# Limits on the use of Gram matrices, by the bytes of a value: the factor by which a Cholesky
# factorization amplifies rounding error, and the ratio of the first singular value to the last.
MAX_AMPLIFICATION = {4: 1e2, 8: 1e5}
MAX_CONDITION = {4: 1e2, 8: 1e4}
# Input whose largest magnitude has a binary exponent beyond this is rescaled, because its fourth
# power could overflow or underflow.
MAX_EXPONENT = 8
VALUES_PER_DRAW = 1 << 16


class SolverOptions(NamedTuple):
    component_count: int
    oversample_count: int
    iteration_count: int
    random_state: np.random.RandomState


class Decomposition(NamedTuple):
    singular_values: Dense
    vectors: Dense
    """The input's right singular vectors, as columns."""
    projected: Dense | None = None
    """The input times `vectors`, if that needs no further sparse product."""


def compute_components(
    tall: CsrMatrix, is_transposed: bool, options: SolverOptions
) -> Decomposition:
    """Decompose the input. `tall` is A, which is the input's transpose if `is_transposed`."""
    tall, exponent = rescale_matrix(tall)
    values, vectors, projected = decompose_projection(
        tall, iterate_subspace(tall, options), options.component_count, is_transposed
    )
    vectors = np.ascontiguousarray(vectors)
    signs = _native.normalize_signs(vectors, get_thread_limit())
    if projected is not None:
        projected *= np.ldexp(signs, exponent)
    values = np.ldexp(values[: options.component_count], exponent).astype(tall.dtype)
    return Decomposition(values, vectors, projected)


def rescale_matrix(matrix: CsrMatrix) -> tuple[CsrMatrix, int]:
    """Return ``matrix / 2**exponent``, which is exact, and the exponent."""
    _, exponent = math.frexp(max(matrix.data.max(initial=0), -matrix.data.min(initial=0)))
    if abs(exponent) <= MAX_EXPONENT:
        return matrix, 0
    arrays = np.ldexp(matrix.data, -exponent), matrix.indices, matrix.indptr
    return sp.csr_array(arrays, matrix.shape), exponent


def draw_start_block(tall: CsrMatrix, options: SolverOptions) -> Dense:
    """Return scikit-learn's random Z in column-major order, without a second copy of it."""
    column_count = int(options.component_count) + int(options.oversample_count)
    block = np.empty((tall.shape[1], column_count), tall.dtype, order="F")
    step = math.ceil(VALUES_PER_DRAW / column_count)
    for start in range(0, len(block), step):
        rows = block[start : start + step]
        rows[:] = options.random_state.standard_normal(rows.shape)
    return block


def iterate_subspace(tall: CsrMatrix, options: SolverOptions) -> Dense:
    """Return a basis of the span of ``(AᵀA) ** iteration_count @ Z``."""
    basis = draw_start_block(tall, options)
    if basis.shape[1] >= len(basis):
        # Z spans the whole space, so iterating would not change the result.
        return np.eye(len(basis), dtype=basis.dtype)
    for iteration in range(options.iteration_count):
        product = multiply_gram(tall, basis)
        with limit_blas_threads():
            if (factors := factorize_gram(product.T @ product)) is not None:
                basis = multiply_triangular(product, factors[1])
            elif iteration > 0:
                basis, _ = factorize_qr(product)
            else:
                range_basis, _ = factorize_qr(multiply_dense(tall, basis))
                basis, diagonal = factorize_qr(tall.T @ range_basis)
                del range_basis
                if diagonal.min() <= np.finfo(basis.dtype).eps * diagonal.max():
                    break  # A has a lower rank than Z, which therefore spans all its rows already.
    return basis


def decompose_projection(
    tall: CsrMatrix, basis: Dense, count: int, needs_left_vectors: bool
) -> Decomposition:
    """Return the singular values, and `count` vectors, of A projected onto the span of A Z.

    With W = AᵀA Z, the Cholesky factor R of ZᵀW is that of A Z = Q R. So Aᵀ Q = W R⁻¹, whose SVD
    follows from the Cholesky factor of WᵀW. The left vectors are A Z C for a small matrix C, and
    their product with Aᵀ is W C.
    """
    product = multiply_gram(tall, basis)
    with limit_blas_threads():
        range_factors = factorize_gram(basis.T @ product, error_exponent=2)
        product_factors = factorize_gram(product.T @ product, error_exponent=2)
        if range_factors is None or product_factors is None:
            return decompose_by_qr(tall, basis, count, needs_left_vectors)
        inverse = range_factors[1]
        _, values, rotation = linalg.svd(product_factors[0] @ inverse, check_finite=False)
        if values[0] > MAX_CONDITION[basis.itemsize] * values[:count][-1]:
            return decompose_by_qr(tall, basis, count, needs_left_vectors)
        coefficients = inverse @ rotation[:count].T
        if not needs_left_vectors:
            coefficients /= values[:count]
            return Decomposition(values, product @ coefficients.astype(basis.dtype))
        # W C takes fewer multiplications than the sparse product if the input's rows are long. But
        # it is live at the peak of memory use, which it raised by 3% in float64.
        projects_densely = product.size < tall.nnz and basis.dtype == np.float32
        projected = product @ coefficients.astype(basis.dtype) if projects_densely else None
        basis = basis @ coefficients.astype(basis.dtype)
    del product  # The next step is the peak of memory use.
    return Decomposition(values, multiply_dense(tall, basis), projected)


def decompose_by_qr(
    tall: CsrMatrix, basis: Dense, count: int, needs_left_vectors: bool
) -> Decomposition:
    """Return what `decompose_projection` does, through a stable factorization of A Z."""
    range_basis, _ = factorize_qr(multiply_dense(tall, basis))
    right, values, rotation = linalg.svd(
        tall.T @ range_basis, full_matrices=False, overwrite_a=True, check_finite=False
    )
    vectors = range_basis @ rotation[:count].T if needs_left_vectors else right[:, :count]
    return Decomposition(values, vectors)


def factorize_gram(gram: Dense, error_exponent: int = 1) -> tuple[Dense, Dense] | None:
    """Return the upper Cholesky factor and its inverse in float64, or None if ill-conditioned.

    Rounding error grows as the condition number to the power `error_exponent`: 1 in the span of
    the orthonormalized vectors, and 2 in their orthogonality.
    """
    factor, info = linalg.lapack.dpotrf(np.asarray(gram, np.float64), clean=True)
    if info != 0:
        return None
    inverse, _ = linalg.lapack.dtrtri(factor)
    # Each vector's length, over its distance from the span of the others.
    amplification = np.sqrt(np.max(gram.diagonal() * np.einsum("ij,ij->i", inverse, inverse)))
    is_accurate = amplification**error_exponent <= MAX_AMPLIFICATION[gram.itemsize]
    return (factor, inverse) if is_accurate else None


def factorize_qr(block: Dense) -> tuple[Dense, Dense]:
    """Return Q and the magnitudes on the diagonal of R, of a Householder QR that may overwrite.

    ``geqrt`` gives Q = I - V T Vᵀ. On tall blocks, it is several times as fast as ``linalg.qr``.
    """
    size = block.shape[1]
    reflectors, triangle, _ = linalg.get_lapack_funcs("geqrt", [block])(size, block, True)
    diagonal, identity = np.abs(reflectors.diagonal()), np.eye(size, dtype=block.dtype)
    reflectors[:size] = np.tril(reflectors[:size], -1) + identity
    basis = multiply_triangular(reflectors, -np.triu(triangle) @ reflectors[:size].T)
    basis[:size] += identity
    return basis, diagonal


def multiply_triangular(block: Dense, upper: Dense) -> Dense:
    """Return ``block @ upper``, in the memory of a column-major `block`."""
    multiply = linalg.get_blas_funcs("trmm", [block])
    product: Dense = multiply(1, upper, block, side=1, overwrite_b=True)
    return product
