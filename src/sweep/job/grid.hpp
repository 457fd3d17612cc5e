#pragma once

#include <cstddef>
#include <functional>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/key.hpp"
#include "spinodal/parameters.hpp"

namespace spinodal::sweep {

/// Stands for a position or a cell that does not exist.
inline constexpr std::size_t kNowhere = std::numeric_limits<std::size_t>::max();

/// A dimension, whose values are distinct and ascending.
struct Axis {
  enum class Kind { model, whole, label };

  std::string name;
  Kind kind = Kind::model;
  std::vector<double> numbers;      ///< of a [model] key, or whole ones such as atoms
  std::vector<std::string> labels;  ///< of a label axis, such as algorithm

  std::size_t size() const { return kind == Kind::label ? labels.size() : numbers.size(); }
  Value at(std::size_t position) const;
  std::size_t find(const Value& value) const;  ///< or kNowhere

  /// Sorts the values and drops the repeated ones.
  void tidy();

  bool operator==(const Axis&) const = default;
};

/// A product of axes, with its cells numbered in row-major order. Without axes it has no cells.
struct Grid {
  std::vector<Axis> axes;
  Assignments fixed;  ///< the [model] keys that are not axes

  std::size_t size() const;
  const Axis* axis(std::string_view name) const;  ///< or null

  /// How far apart two cells are that differ by one position on that axis.
  std::size_t stride(std::string_view name) const;

  /// The value of an axis or a fixed key.
  Value value(std::size_t cell, std::string_view name) const;
  double number(std::size_t cell, std::string_view name) const { return std::get<double>(value(cell, name)); }
  std::string label(std::size_t cell, std::string_view name) const { return std::get<std::string>(value(cell, name)); }

  Parameters parameters(std::size_t cell) const;

  /// As in `alpha = 0.5, rho = 0.2`.
  std::string describe(std::size_t cell) const;

  Grid without(std::string_view name) const;

  bool operator==(const Grid&) const = default;
};

/// The smallest grid that holds all of these, which must have the same keys. Its axes keep the order of `names`.
Grid unite(std::span<const Grid* const> grids, std::span<const std::string> names);

/// Calls `visit` with the cells at which a rule about the parameters can first break: each combination of the axes'
/// ends, their keys' defaults and all their labels.
void visit_landmarks(const Grid& grid, const std::function<void(std::size_t cell)>& visit);

/// Finds the cells of one grid in another by their values, so that a key may be an axis in one and fixed in the
/// other. A [model] key that only one of them has stands at its default in the other.
class Embedding {
 public:
  Embedding(const Grid& from, const Grid& into);

  /// The cell with the same values, or kNowhere.
  std::size_t operator()(std::size_t cell) const;

  /// The keys whose values at this cell the other grid lacks.
  std::vector<std::string> obstacles(std::size_t cell) const;

 private:
  /// For each position along a key, what it adds to the number of the cell, or kNowhere.
  struct Leg {
    std::string name;
    std::vector<std::size_t> offsets;
  };

  std::vector<Leg> legs_;  ///< the axes, innermost first
  std::size_t origin_ = 0;
  std::vector<std::string> mismatches_;  ///< keys that keep every cell out
};

}  // namespace spinodal::sweep
