#include "numerics/assignment.hpp"

#include <algorithm>
#include <numeric>

#include "spinodal/parameters.hpp"

namespace spinodal {
namespace {

constexpr Index kFree = -1;

/// The Hungarian method, as shortest augmenting paths. Each row has a price and each column a profit, and the slack
/// price + profit - gain is never negative, and 0 for an assigned pair.
class Hungarian {
 public:
  explicit Hungarian(const Matrix& gain)
      : gain_(gain),
        size_(gain.rows()),
        price_(size_),
        profit_(size_),
        row_of_(size_, kFree),
        column_of_(size_, kFree),
        distance_(size_),
        reached_from_(size_),
        rows_(size_) {}

  std::vector<Index> solve() {
    for (Index column = 0; column < size_; ++column) augment(column, search(column));
    return row_of_;
  }

 private:
  /// Dijkstra's search by slack, to the nearest free row. The settled rows end up at the back of rows_, the free one
  /// first; returns where they begin.
  Index search(Index column) {
    std::ranges::fill(distance_, kInfinity);
    std::iota(rows_.begin(), rows_.end(), 0);
    Index open = size_;
    for (double travelled = 0; column != kFree; column = column_of_[rows_[open]]) {
      Index nearest = 0;
      for (Index k = 0; k < open; ++k) {
        const Index row = rows_[k];
        const double through = travelled + price_[row] + profit_[column] - gain_(row, column);
        if (through < distance_[row]) {
          distance_[row] = through;
          reached_from_[row] = column;
        }
        // Among equals a free row ends the search, which keeps a matrix of ties from costing size^3.
        const double least = distance_[rows_[nearest]];
        if (distance_[row] < least || (distance_[row] == least && column_of_[row] == kFree)) nearest = k;
      }
      travelled = distance_[rows_[nearest]];
      std::swap(rows_[nearest], rows_[--open]);
    }
    return open;
  }

  void augment(Index column, Index settled) {
    const double length = distance_[rows_[settled]];
    profit_[column] -= length;
    for (Index k = settled + 1; k < size_; ++k) {
      const Index row = rows_[k];
      price_[row] += length - distance_[row];
      profit_[column_of_[row]] -= length - distance_[row];
    }
    for (Index row = rows_[settled]; row != kFree;) {
      column_of_[row] = reached_from_[row];
      std::swap(row, row_of_[column_of_[row]]);
    }
  }

  const Matrix& gain_;
  Index size_;
  std::vector<double> price_;
  std::vector<double> profit_;
  std::vector<Index> row_of_;
  std::vector<Index> column_of_;
  std::vector<double> distance_;
  std::vector<Index> reached_from_;
  std::vector<Index> rows_;
};

}  // namespace

std::vector<Index> best_assignment(const Matrix& gain) { return Hungarian(gain).solve(); }

}  // namespace spinodal
