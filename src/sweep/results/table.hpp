#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "sweep/job/grid.hpp"

namespace spinodal::sweep {

/// The codes of `status`.
inline constexpr std::int8_t kNotAsked = -2;
inline constexpr std::int8_t kPending = -1;
inline constexpr std::int8_t kConverged = 0;
inline constexpr std::int8_t kOutOfSteps = 1;
inline constexpr std::int8_t kDiverged = 2;
inline constexpr std::int8_t kFailure = 3;

/// Whether a cell holds a result, which no later run computes again.
constexpr bool is_finished(std::int8_t status) { return status >= kConverged && status <= kDiverged; }

struct Variable {
  std::string name;
  std::string long_name;
  double blank = kNaN;                       ///< of a cell without a result; unless NaN, the values are whole numbers
  std::map<std::int8_t, std::string> flags;  ///< the meanings of its values, if they are codes
  bool optional = false;                     ///< only some jobs have it, so a stored file may lack it
  bool timing = false;                       ///< two runs of a job differ in it
};

/// A number for each cell.
struct Column {
  Variable variable;
  std::vector<double> values;
};

/// Along which the lists of a series run.
struct Dimension {
  std::string name;
  std::string long_name;
  std::size_t shortest = 1;  ///< its least length
  std::size_t longest = 0;   ///< a bound on the lists' lengths, for estimates of size
};

/// A list of numbers for each cell. The file pads them with NaN to one length, so none ends in NaN here.
struct Series {
  Variable variable;
  Dimension inner;
  std::vector<std::vector<double>> lists;

  void set(std::size_t cell, std::vector<double> list);
};

/// Labelled arrays over one grid, with a status for each cell.
struct Table {
  std::string group;                   ///< of the file
  std::string status_name = "status";  ///< another one if it shares the group of another table
  bool optional = false;               ///< that group may be there without it
  Grid grid;
  Assignments conditions;  ///< what else the results depend on

  std::vector<std::int8_t> status;
  std::vector<Column> columns;
  std::vector<Series> series;
  std::map<std::string, std::vector<double>> extras;  ///< columns that the algorithms bring

  /// Gives every cell this status and blank values.
  void allocate(std::int8_t initial);

  /// Makes the cells of a part of the grid pending.
  void ask(const Grid& part);

  const Column* find(std::string_view name) const;  ///< or null
  const std::vector<double>& values(std::string_view name) const;

  /// A condition that is a word, which a stored table has among its fixed keys; or empty.
  std::string word(const std::string& name) const;

  /// Gives a cell all that another has.
  void copy(std::size_t from, std::size_t to);

  /// Adds it, with NaN in every cell, if it is new.
  std::vector<double>& extra(const std::string& name);

  /// Of the file, once the table is full. Needs no allocation.
  double bytes() const;
};

struct Tally {
  std::size_t finished = 0;
  std::size_t failed = 0;
  std::size_t asked = 0;
};

Tally tally(const Table& table);

}  // namespace spinodal::sweep
