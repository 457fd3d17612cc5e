#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "spinodal/matrix.hpp"
#include "store/attribute.hpp"

namespace spinodal::store {

/// Whether there is a file with HDF5's signature, or one that cannot be read to tell.
bool is_hdf5(const std::filesystem::path& file);

/// Reads an HDF5 file, ours or anyone's, without locking it. Objects are named by path: "/", "/Y", "/theory/rho".
/// Whatever is wrong throws an InputError that names the file and the cause: it is missing, it "is not an HDF5 file",
/// it "is damaged" or of a newer HDF5, or an object is absent or of the wrong kind.
class Reader {
 public:
  explicit Reader(const std::filesystem::path& file);
  ~Reader();

  std::string name() const;

  /// Calls the file damaged unless this part of it is as it should be.
  void require(bool sound, const std::string& part) const;

  bool has(const std::string& object) const;

  /// False too for what is absent, or is a link that leads nowhere.
  bool is_array(const std::string& object) const;
  bool is_group(const std::string& object) const;

  /// The names in a group, sorted.
  std::vector<std::string> children(const std::string& group) const;

  /// One integer of any width reads as int64, one real as double, a list of int8 as such and any other list of numbers
  /// as doubles. Attributes of other types, and the bookkeeping of dimension scales, are left out.
  Attributes attributes(const std::string& object) const;

  std::vector<std::size_t> shape(const std::string& variable) const;

  /// The name of each axis; empty for an axis without a dimension scale.
  std::vector<std::string> dimensions(const std::string& variable) const;

  bool holds_text(const std::string& variable) const;

  /// How a variable's numbers are kept.
  struct Storage {
    bool whole = false;
    std::size_t bytes = 0;
    std::optional<double> fill;  ///< of the entries that were never written, if its maker has set one
  };
  Storage storage(const std::string& variable) const;

  /// All values in row-major order. T is double, std::int8_t, std::int64_t or std::string; numbers are converted.
  template <class T>
  std::vector<T> values(const std::string& variable) const;

  /// A 2-d dataset of any real, integer or boolean type.
  Matrix matrix(const std::string& variable) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace spinodal::store
