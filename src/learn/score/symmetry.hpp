#pragma once

#include <vector>

#include "spinodal/parameters.hpp"

namespace spinodal {

/// What Y leaves open about the units between two factors: the columns of the outer one, and the rows of the inner.
/// Unless it is `none`, their order is open too.
enum class Freedom { none, sign, positive_scale, scale };

/// The changes to the factors that no student can detect. Matrices are counted from Y inward.
struct Symmetry {
  std::vector<Freedom> columns;  ///< of each matrix; the last is that of the atoms, whose inner factor is X
  std::vector<bool> row_signs;   ///< whether an even activation hides the sign of each row of that matrix
  std::vector<bool> rotation;    ///< whether any rotation of its columns is as good
  bool x_column_signs = false;   ///< whether an even activation hides the sign of each sample of X
  bool z_column_signs = false;
};

Symmetry symmetry_of(const Parameters& parameters);

}  // namespace spinodal
