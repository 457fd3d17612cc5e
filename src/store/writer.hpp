#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "spinodal/matrix.hpp"
#include "store/attribute.hpp"

namespace spinodal::store {

/// Borrowed values in row-major order. A std::vector of any of the four types converts to it.
using Values = std::variant<std::span<const double>, std::span<const std::int8_t>, std::span<const std::int64_t>,
                            std::span<const std::string>>;

/// Writes a whole new HDF5 file that is also netCDF-4, under a temporary name beside its destination. The destination
/// is untouched until commit(), and the temporary file is removed if that is never reached.
///
/// Groups are named "/" or "/theory", and are made on first use. Values are on their way to disk when a call returns,
/// and need not outlive it. Numbers are covered by checksums. In text, bytes that are not UTF-8 become U+FFFD.
/// A failure throws std::runtime_error with the file's name and the system's reason.
class Writer {
 public:
  explicit Writer(const std::filesystem::path& destination);
  ~Writer();

  void attributes(const std::string& group, const Attributes& attributes);

  /// A dimension of `group` with its coordinate values, which may be none.
  void coordinate(const std::string& group, const std::string& name, Values values, const Attributes& attributes = {});

  /// A dimension without coordinate values, such as the rows of a table.
  void dimension(const std::string& group, const std::string& name, std::size_t length);

  /// An array over dimensions that `group` already has; a scalar if there are none.
  void variable(const std::string& group, const std::string& name, const std::vector<std::string>& dimensions,
                Values values, const Attributes& attributes = {});

  /// A plain rows x cols dataset in the root group, so that h5py's file[name][i, j] is matrix(i, j).
  void matrix(const std::string& name, const Matrix& matrix, const Attributes& attributes = {});

  /// Closes the file, syncs it and renames it over the destination (or what that links to).
  void commit();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace spinodal::store
