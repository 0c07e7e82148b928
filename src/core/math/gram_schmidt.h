// QR decomposition that keeps the order of the columns.
#ifndef TRAJMIX_MATH_GRAM_SCHMIDT_H
#define TRAJMIX_MATH_GRAM_SCHMIDT_H

#include <cstddef>

namespace trajmix {

// Overwrites `matrix` (column-major) with orthonormal columns and fills the upper triangular
// `factor` (columns x columns). A column with less than `tolerance` of its length outside the span
// of earlier ones becomes zero, as does its row of `factor`. A second sweep keeps the columns
// orthogonal when they are nearly dependent; `factor` itself needs only one.
void gram_schmidt(double* matrix, std::ptrdiff_t rows, int columns, double tolerance, int sweeps,
                  double* factor);

}  // namespace trajmix

#endif
