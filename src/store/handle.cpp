#include "store/handle.hpp"

#include <string_view>

namespace spinodal::store {
namespace {

std::string innermost_reason() {
  std::string reason = "HDF5 gives no reason";
  const auto keep_first = [](unsigned depth, const H5E_error2_t* error, void* out) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(out) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &reason);
  // A failed system call is described by a dump of its arguments, with strerror's text in the middle.
  constexpr std::string_view kSystemText = "error message = '";
  const auto found = reason.rfind(kSystemText);
  if (found == std::string::npos) return reason;
  const auto first = found + kSystemText.size();
  return reason.substr(first, reason.find('\'', first) - first);
}

}  // namespace

std::unique_lock<std::recursive_mutex> hold_library() {
  static std::recursive_mutex mutex;
  std::unique_lock lock(mutex);
  H5dont_atexit();                              // its clean-up at exit crashes after a failed write
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);  // each thread has a setting of its own
  return lock;
}

LibraryError::LibraryError() : std::runtime_error(innermost_reason()) {}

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
