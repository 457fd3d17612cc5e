#pragma once

#include <hdf5.h>

#include <cstdint>
#include <mutex>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

// What the reader and the writer share of HDF5's C interface. Not for use outside this folder.
namespace spinodal::store {

/// Must be held around every call of HDF5, which may have been built without thread safety.
[[nodiscard]] std::unique_lock<std::recursive_mutex> hold_library();

/// A failed call of HDF5, with the innermost of its reasons.
struct LibraryError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Throws std::system_error if a system call made HDF5 fail, and LibraryError otherwise.
[[noreturn]] void throw_last_error();

template <class Status>
Status check(Status status) {
  if (status < 0) throw_last_error();
  return status;
}

/// Owns an HDF5 identifier of any kind.
class Handle {
 public:
  Handle() = default;
  explicit Handle(hid_t id) : id_(check(id)) {}
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle();

  operator hid_t() const { return id_; }

  /// Closing writes what was cached, so a writer must hear of its failure.
  void close() { check(H5Idec_ref(std::exchange(id_, H5I_INVALID_HID))); }

 private:
  hid_t id_ = H5I_INVALID_HID;
};

/// The type of a T in memory; variable-length UTF-8 for std::string.
template <class T>
Handle memory_type() {
  if constexpr (std::is_same_v<T, std::string>) {
    Handle type(H5Tcopy(H5T_C_S1));
    check(H5Tset_size(type, H5T_VARIABLE));
    check(H5Tset_cset(type, H5T_CSET_UTF8));
    return type;
  } else if constexpr (std::is_same_v<T, double>) {
    return Handle(H5Tcopy(H5T_NATIVE_DOUBLE));
  } else {
    static_assert(std::is_same_v<T, std::int8_t> || std::is_same_v<T, std::int64_t>);
    return Handle(H5Tcopy(sizeof(T) == 1 ? H5T_NATIVE_INT8 : H5T_NATIVE_INT64));
  }
}

/// File access without HDF5's own locks, which a notebook may hold and a cluster's file system may lack.
Handle unlocked_access();

std::vector<hsize_t> extent(hid_t space);

}  // namespace spinodal::store
