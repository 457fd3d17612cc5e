#include "store/reader.hpp"

#include <fmt/format.h>
#include <hdf5_hl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <optional>
#include <string_view>
#include <system_error>

#include "numerics/linalg.hpp"
#include "spinodal/error.hpp"
#include "store/handle.hpp"

namespace spinodal::store {
namespace {

namespace fs = std::filesystem;

constexpr std::array<std::string_view, 4> kScaleAttributes{"CLASS", "NAME", "DIMENSION_LIST", "REFERENCE_LIST"};

bool is_number(H5T_class_t kind) { return kind == H5T_INTEGER || kind == H5T_FLOAT || kind == H5T_ENUM; }

std::size_t count(hid_t space) { return static_cast<std::size_t>(check(H5Sget_simple_extent_npoints(space))); }

/// `read(type, buffer)` is H5Dread or H5Aread, of `size` strings of the type `stored`.
template <class Read>
std::vector<std::string> read_texts(hid_t stored, std::size_t size, const Read& read) {
  std::vector<std::string> texts;
  if (check(H5Tis_variable_str(stored)) > 0) {
    std::vector<char*> pointers(size);
    read(stored, pointers.data());
    for (char* pointer : pointers) {
      texts.emplace_back(pointer == nullptr ? "" : pointer);
      H5free_memory(pointer);
    }
  } else {
    const std::size_t width = H5Tget_size(stored);
    std::string padded(size * width, '\0');
    read(stored, padded.data());
    for (std::size_t i = 0; i < size; ++i) {
      const std::string field = padded.substr(i * width, width);
      texts.push_back(field.substr(0, field.find('\0')));
    }
  }
  return texts;
}

template <class T, class Read>
std::vector<T> read_all(hid_t stored, std::size_t size, const Read& read) {
  if (size == 0) return {};
  if constexpr (std::is_same_v<T, std::string>) {
    return read_texts(stored, size, read);
  } else {
    std::vector<T> values(size);
    read(memory_type<T>(), values.data());
    return values;
  }
}

std::optional<Attribute> read_attribute(hid_t attribute) {
  const Handle stored(H5Aget_type(attribute));
  const Handle space(H5Aget_space(attribute));
  const H5T_class_t kind = H5Tget_class(stored);
  const std::size_t size = count(space);
  const auto read = [&](hid_t type, void* buffer) { check(H5Aread(attribute, type, buffer)); };
  if (kind == H5T_STRING && size == 1) return read_all<std::string>(stored, size, read).front();
  if (!is_number(kind)) return std::nullopt;
  const bool int8 = kind == H5T_INTEGER && H5Tget_size(stored) == 1 && H5Tget_sign(stored) == H5T_SGN_2;
  if (int8 && !extent(space).empty()) return read_all<std::int8_t>(stored, size, read);
  if (size != 1) return read_all<double>(stored, size, read);
  if (kind == H5T_FLOAT) return read_all<double>(stored, size, read).front();
  return read_all<std::int64_t>(stored, size, read).front();
}

/// A callback of HDF5's iterations over links and attributes.
template <class Info>
herr_t collect_name(hid_t /*parent*/, const char* name, const Info* /*info*/, void* names) {
  static_cast<std::vector<std::string>*>(names)->emplace_back(name);
  return 0;
}

herr_t keep_scale_name(hid_t /*dataset*/, unsigned /*axis*/, hid_t scale, void* name) {
  const ssize_t length = H5Iget_name(scale, nullptr, 0);
  if (length < 0) return -1;
  std::string path(static_cast<std::size_t>(length), '\0');
  H5Iget_name(scale, path.data(), path.size() + 1);
  *static_cast<std::string*>(name) = fs::path(path).filename();
  return 1;
}

}  // namespace

struct Reader::State {
  fs::path path;
  Handle file;

  /// Runs `action` under the library's mutex, and puts the file's name on its failure.
  template <class Action>
  auto attempt(const Action& action) const {
    try {
      const auto lock = hold_library();
      return action();
    } catch (const std::system_error& error) {
      unreadable(error.code().message());
    } catch (const LibraryError& error) {
      const std::string_view reason = error.what();
      if (!reason.starts_with("bad version number for") && !reason.starts_with("bad superblock version"))
        damaged(reason);
      unreadable(
          fmt::format("it is in the format of a newer HDF5 than this program's {}.{} ({}); save it in an older one, "
                      "as h5py does by default",
                      H5_VERS_MAJOR, H5_VERS_MINOR, reason));
    }
  }

  [[noreturn]] void unreadable(std::string_view reason) const {
    throw InputError(fmt::format("cannot read {}: {}", path.string(), reason));
  }

  [[noreturn]] void damaged(std::string_view reason) const {
    throw InputError(fmt::format("{} is damaged ({})", path.string(), reason));
  }

  [[noreturn]] void refuse(const std::string& object, const std::string& complaint) const {
    throw InputError(fmt::format("{}: {} {}", path.string(), object, complaint));
  }

  bool has(const fs::path& object) const {
    fs::path reached = "/";
    for (const fs::path& name : object.relative_path()) {
      if (H5Iget_type(Handle(H5Oopen(file, reached.c_str(), H5P_DEFAULT))) != H5I_GROUP) return false;
      reached /= name;
      if (check(H5Lexists(file, reached.c_str(), H5P_DEFAULT)) == 0) return false;
    }
    return true;
  }

  bool is(H5I_type_t kind, const std::string& object) const {
    return has(object) && H5Oexists_by_name(file, object.c_str(), H5P_DEFAULT) > 0 && H5Iget_type(open(object)) == kind;
  }

  Handle open(const std::string& object) const {
    if (!has(object)) refuse(object, "is missing");
    return Handle(H5Oopen(file, object.c_str(), H5P_DEFAULT));
  }

  Handle dataset(const std::string& variable) const {
    Handle object = open(variable);
    if (H5Iget_type(object) != H5I_DATASET) refuse(variable, "is not an array");
    return object;
  }
};

bool is_hdf5(const fs::path& file) {
  const auto lock = hold_library();
  return fs::is_regular_file(file) && H5Fis_hdf5(file.c_str()) != 0;
}

Reader::Reader(const fs::path& file) : state_(std::make_unique<State>()) {
  state_->path = file;
  if (::access(file.c_str(), R_OK) != 0) state_->unreadable(std::generic_category().message(errno));
  if (!fs::is_regular_file(file))
    state_->unreadable(fs::is_directory(file) ? "it is a folder" : "it is not a regular file");
  if (!is_hdf5(file)) throw InputError(fmt::format("{} is not an HDF5 file", file.string()));
  state_->attempt([&] { state_->file = Handle(H5Fopen(file.c_str(), H5F_ACC_RDONLY, unlocked_access())); });
}

Reader::~Reader() = default;

std::string Reader::name() const { return state_->path.string(); }

void Reader::require(bool sound, const std::string& part) const {
  if (!sound) state_->damaged(part + " is missing or malformed");
}

bool Reader::has(const std::string& object) const {
  return state_->attempt([&] { return state_->has(object); });
}

bool Reader::is_array(const std::string& object) const {
  return state_->attempt([&] { return state_->is(H5I_DATASET, object); });
}

bool Reader::is_group(const std::string& object) const {
  return state_->attempt([&] { return state_->is(H5I_GROUP, object); });
}

std::vector<std::string> Reader::children(const std::string& group) const {
  return state_->attempt([&] {
    const Handle parent = state_->open(group);
    if (H5Iget_type(parent) != H5I_GROUP) state_->refuse(group, "is not a group");
    std::vector<std::string> names;
    check(H5Literate(parent, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, collect_name<H5L_info_t>, &names));
    std::ranges::sort(names);
    return names;
  });
}

Attributes Reader::attributes(const std::string& object) const {
  return state_->attempt([&] {
    const Handle owner = state_->open(object);
    std::vector<std::string> names;
    check(H5Aiterate2(owner, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, collect_name<H5A_info_t>, &names));
    Attributes found;
    for (const std::string& name : names) {
      if (std::ranges::count(kScaleAttributes, name) > 0) continue;
      if (auto value = read_attribute(Handle(H5Aopen(owner, name.c_str(), H5P_DEFAULT)))) found[name] = *value;
    }
    return found;
  });
}

std::vector<std::size_t> Reader::shape(const std::string& variable) const {
  const auto lengths = state_->attempt([&] { return extent(Handle(H5Dget_space(state_->dataset(variable)))); });
  return {lengths.begin(), lengths.end()};
}

std::vector<std::string> Reader::dimensions(const std::string& variable) const {
  std::vector<std::string> names(shape(variable).size());
  state_->attempt([&] {
    const Handle data = state_->dataset(variable);
    if (check(H5DSis_scale(data)) > 0 && names.size() == 1) names.front() = fs::path(variable).filename();
    for (unsigned axis = 0; axis < names.size(); ++axis) {
      if (check(H5DSget_num_scales(data, axis)) == 0) continue;
      check(H5DSiterate_scales(data, axis, nullptr, keep_scale_name, &names[axis]));
    }
  });
  return names;
}

bool Reader::holds_text(const std::string& variable) const {
  return state_->attempt([&] { return H5Tget_class(Handle(H5Dget_type(state_->dataset(variable)))) == H5T_STRING; });
}

Reader::Storage Reader::storage(const std::string& variable) const {
  return state_->attempt([&] {
    const Handle data = state_->dataset(variable);
    const Handle type(H5Dget_type(data));
    const Handle properties(H5Dget_create_plist(data));
    Storage storage{.whole = H5Tget_class(type) == H5T_INTEGER, .bytes = H5Tget_size(type)};
    H5D_fill_value_t origin{};
    check(H5Pfill_value_defined(properties, &origin));
    if (origin == H5D_FILL_VALUE_USER_DEFINED && (storage.whole || H5Tget_class(type) == H5T_FLOAT)) {
      check(H5Pget_fill_value(properties, H5T_NATIVE_DOUBLE, &storage.fill.emplace()));
    }
    return storage;
  });
}

template <class T>
std::vector<T> Reader::values(const std::string& variable) const {
  return state_->attempt([&] {
    const Handle data = state_->dataset(variable);
    const Handle stored(H5Dget_type(data));
    const H5T_class_t kind = H5Tget_class(stored);
    if (std::is_same_v<T, std::string> && kind != H5T_STRING) state_->refuse(variable, "does not hold text");
    if (!std::is_same_v<T, std::string> && !is_number(kind)) state_->refuse(variable, "does not hold real numbers");
    if (H5Pall_filters_avail(Handle(H5Dget_create_plist(data))) == 0) {
      state_->refuse(variable, "is compressed with a filter that this HDF5 library lacks; save it plain, or with gzip");
    }
    const auto read = [&](hid_t type, void* out) { check(H5Dread(data, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, out)); };
    return read_all<T>(stored, count(Handle(H5Dget_space(data))), read);
  });
}

template std::vector<double> Reader::values(const std::string&) const;
template std::vector<std::int8_t> Reader::values(const std::string&) const;
template std::vector<std::int64_t> Reader::values(const std::string&) const;
template std::vector<std::string> Reader::values(const std::string&) const;

Matrix Reader::matrix(const std::string& variable) const {
  const std::vector<std::size_t> lengths = shape(variable);
  if (lengths.size() != 2) {
    state_->refuse(variable, fmt::format("is a {}-d array, and must be a 2-d one", lengths.size()));
  }
  Matrix by_rows(static_cast<Index>(lengths[1]), static_cast<Index>(lengths[0]));
  std::ranges::copy(values<double>(variable), by_rows.data());
  return transposed(by_rows);
}

}  // namespace spinodal::store
