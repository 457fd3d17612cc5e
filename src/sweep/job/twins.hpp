#pragma once

#include <string>
#include <vector>

#include "sweep/job/job.hpp"

namespace spinodal::sweep {

/// The variables of a grid on which neither its model nor that algorithm depends.
std::vector<std::string> idle_variables(const Job& job, const Grid& grid, const std::string& algorithm);

/// Cells that differ only in variables which are idle for their algorithm. They have one result, computed once.
class Twins {
 public:
  Twins(const Job& job, const Grid& grid);

  bool any() const { return any_; }

  /// The lowest of a cell's twins, which may be the cell itself.
  std::size_t first(std::size_t cell) const;

  /// With the cell itself, ascending.
  std::vector<std::size_t> of(std::size_t cell) const;

 private:
  struct Idle {
    std::size_t count;
    std::size_t stride;
  };

  std::size_t per_algorithm_ = 1;
  std::vector<std::vector<Idle>> idle_;  ///< the axes, for each algorithm
  bool any_ = false;
};

}  // namespace spinodal::sweep
