#pragma once

#include <string>
#include <vector>

#include "sweep/job/job.hpp"
#include "theory/path.hpp"

namespace spinodal::sweep {

/// The cells of a grid, sorted into lines along a key or a variable. That is freed from its own formula, so a line also
/// runs through the axes that only this formula needs.
class Lines {
 public:
  Lines(const Grid& cells, const std::string& along);

  /// Has a cell for each line.
  const Grid& grid() const { return lines_; }

  /// The number of cells on a line.
  std::size_t length() const { return length_; }

  /// Cell i of a line is origin(line) + offset(i).
  std::size_t origin(std::size_t line) const { return cell_of(across_, line); }
  std::size_t offset(std::size_t i) const { return cell_of(within_, i); }

  /// The value of `along` at a cell.
  double position(std::size_t cell) const { return positions_[cell_of(behind_, cell)]; }

  /// For the lines of that job's model: whether one is more than a key's range, since other keys move with `along` or
  /// that is a variable; and then its path, which borrows the job and these lines.
  bool tied(const Job& job) const { return job.along_range || lines_.feeds(job.along); }
  Path path(const Job& job, std::size_t line) const;

 private:
  /// An axis of one grid, and what a step along it adds to the number of a cell in another.
  struct Step {
    std::size_t count;
    std::size_t stride;
  };
  using Steps = std::vector<Step>;  ///< innermost first

  static Steps steps(const Grid& from, const Grid& into);
  static std::size_t cell_of(const Steps& steps, std::size_t cell);

  Grid lines_;
  std::size_t length_;
  Steps across_;
  Steps within_;
  Steps behind_;
  std::vector<double> positions_;  ///< over the axes that `along` depends on
};

/// What a job's thresholds depend on, beside their line.
Assignments line_conditions(const Job& job);

}  // namespace spinodal::sweep
