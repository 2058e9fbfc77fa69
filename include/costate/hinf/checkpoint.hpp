#pragma once

#include <string>

#include <costate/hinf/options.hpp>

namespace costate::hinf {

/// All that a trainer needs to continue exactly, as plain data. A float is exact in a double, so one type serves every
/// trainer in both precisions.
struct Checkpoint {
  std::string rule;  ///< which trainer wrote it
  Options options;
  Index samples = 0;  ///< samples learnt from
  double peak = 0;    ///< the largest |h|² + |ε|² so far, up to 1, which sets the default rate
  Eigen::VectorXd weights;
  Eigen::VectorXd initial_weights;  ///< w₋₁

  /// The rule's own state: S, or U and D, or the samples held (a column each, oldest first) and z.
  Eigen::MatrixXd matrix;
  Eigen::VectorXd vector;

  /// Whether the rule's state has this shape. It may have fewer columns if `columns_vary`.
  Status require_shape(Index rows, Index columns, Index entries, bool columns_vary = false) const {
    const bool fits = matrix.cols() == columns || (columns_vary && matrix.cols() < columns);
    return first_failure(
        {require(fits, "the number of columns in the checkpoint's matrix", matrix.cols(), columns),
         require(matrix.rows() == rows || matrix.cols() == 0, "the number of rows in the checkpoint's matrix",
                 matrix.rows(), rows),
         require(vector.size() == entries, "the size of the checkpoint's vector", vector.size(), entries)});
  }
};

}  // namespace costate::hinf
