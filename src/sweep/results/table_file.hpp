#pragma once

#include <optional>
#include <string>
#include <vector>

#include "store/reader.hpp"
#include "store/writer.hpp"
#include "sweep/results/table.hpp"

namespace spinodal::sweep {

store::Attributes to_attributes(const Assignments& values);

/// Writes nothing for a table without cells. One that shares a group must follow the table that owns it.
void write_table(store::Writer& writer, const Table& table);

/// A name that the table has both for a variable of the job and for something of its own, if there is one.
std::optional<std::string> name_used_twice(const Table& table);

/// A table of a file, whose variables are read one at a time. Whatever is amiss throws InputError.
class StoredTable {
 public:
  /// Has no cells if the file lacks the group.
  StoredTable(const store::Reader& reader, const Table& like);

  /// The grid, with the conditions among its fixed keys, and the status.
  Table& frame() { return frame_; }

  bool has(const std::string& variable) const;
  std::vector<double> column(const std::string& variable) const;

  /// The lists of all cells, one after the other and each padded to the same length.
  std::vector<double> series(const std::string& variable) const;

  /// The names of the columns that the algorithms brought.
  std::vector<std::string> extras() const;

  /// The frame with every column that the file has for it.
  Table with_columns() const;

 private:
  std::string path(const std::string& name) const { return frame_.group + "/" + name; }
  Axis read_axis(const std::string& name, std::size_t length) const;
  void read_formulas(const std::string& text);
  void require(bool sound, const std::string& variable) const { reader_.require(sound, path(variable)); }

  const store::Reader& reader_;
  Table frame_;
  std::vector<std::size_t> shape_;
};

}  // namespace spinodal::sweep
