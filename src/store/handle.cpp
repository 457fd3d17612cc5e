#include "store/handle.hpp"

#include <string_view>
#include <system_error>

namespace spinodal::store {

void throw_last_error() {
  std::string reason = "HDF5 gives no reason";
  const auto keep_first = [](unsigned depth, const H5E_error2_t* error, void* out) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(out) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &reason);
  // HDF5 describes a failed system call by a dump of its arguments, with errno among them.
  constexpr std::string_view kErrno = ", errno = ";
  const auto found = reason.rfind(kErrno);
  if (found == std::string::npos) throw LibraryError(reason);
  throw std::system_error(std::stoi(reason.substr(found + kErrno.size())), std::generic_category());
}

std::unique_lock<std::recursive_mutex> hold_library() {
  static std::recursive_mutex mutex;
  std::unique_lock lock(mutex);
  H5dont_atexit();                              // its clean-up at exit crashes after a failed write
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);  // each thread has a setting of its own
  return lock;
}

Handle::~Handle() {
  if (id_ == H5I_INVALID_HID) return;
  const auto lock = hold_library();
  H5Idec_ref(id_);
}

Handle unlocked_access() {
  Handle access(H5Pcreate(H5P_FILE_ACCESS));
  check(H5Pset_file_locking(access, false, true));
  return access;
}

std::vector<hsize_t> extent(hid_t space) {
  std::vector<hsize_t> shape(static_cast<std::size_t>(check(H5Sget_simple_extent_ndims(space))));
  check(H5Sget_simple_extent_dims(space, shape.data(), nullptr));
  return shape;
}

}  // namespace spinodal::store
