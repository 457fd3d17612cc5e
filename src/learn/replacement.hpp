#pragma once

#include <optional>
#include <span>
#include <vector>

#include "spinodal/matrix.hpp"

namespace spinodal {

/// The less used of two near twins, or else an atom that is hardly used. Only the first `atoms` columns of f count.
std::optional<Index> wasted_atom(const Matrix& f, const Matrix& x, Index atoms);

/// The atoms, from the least useful on: by the power that each explains and its nearest neighbour could not.
std::vector<Index> atoms_by_use(const Matrix& f, const Matrix& x);

/// The unit vector that explains most of the residuals of the samples with the largest `misfit`.
std::vector<double> missing_direction(const Matrix& residual, std::span<const double> misfit);

/// Gives an atom the missing direction of the samples with the longest residuals, and codes of 0.
void replace_atom(Index atom, const Matrix& residual, Matrix& f, Matrix& x);

}  // namespace spinodal
