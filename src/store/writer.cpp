#include "store/writer.hpp"

#include <fmt/format.h>
#include <hdf5_hl.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <optional>
#include <system_error>

#include "numerics/linalg.hpp"
#include "store/files.hpp"
#include "store/handle.hpp"
#include "store/utf8.hpp"

namespace spinodal::store {
namespace {

using Shape = std::vector<hsize_t>;

constexpr hsize_t kMostCompactBytes = 1 << 15;  // an object's header holds under 64 KiB
constexpr hsize_t kChunkBytes = 1 << 19;        // fits the chunk cache that readers have by default
constexpr unsigned kKeepOrder = H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED;

hsize_t count(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), hsize_t{1}, std::multiplies<>());
}

Handle space_of(const Shape& shape) {
  return Handle(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr));
}

/// A contiguous part of the array with at most `room` values, which cuts its axis into nearly equal pieces.
Shape chunk_of(Shape shape, hsize_t room) {
  for (auto length = shape.rbegin(); length != shape.rend(); ++length) {
    const hsize_t pieces = (*length + room - 1) / room;
    *length = (*length + pieces - 1) / pieces;
    room = pieces > 1 ? 1 : room / *length;
  }
  return shape;
}

/// Without times, so that equal contents give equal bytes.
Handle creation_list(hid_t kind) {
  Handle list(H5Pcreate(kind));
  check(H5Pset_obj_track_times(list, false));
  check(H5Pset_attr_creation_order(list, kKeepOrder));
  if (kind != H5P_DATASET_CREATE) check(H5Pset_link_creation_order(list, kKeepOrder));
  return list;
}

/// A small array lies in its object's header, which has a checksum; a large one has a checksum for each chunk.
Handle checksummed_layout(const Shape& shape, hsize_t item_bytes) {
  Handle list = creation_list(H5P_DATASET_CREATE);
  if (count(shape) * item_bytes > kMostCompactBytes) {
    check(H5Pset_chunk(list, static_cast<int>(shape.size()), chunk_of(shape, kChunkBytes / item_bytes).data()));
    check(H5Pset_fletcher32(list));
  } else if (count(shape) > 0) {
    check(H5Pset_layout(list, H5D_COMPACT));
  }
  return list;
}

/// Calls write(type, buffer) with the values in the form that HDF5 takes.
template <class T, class Write>
void with_buffer(std::span<const T> values, const Write& write) {
  if constexpr (std::is_same_v<T, std::string>) {
    std::vector<std::string> texts(values.size());
    std::vector<const char*> pointers(values.size());
    std::ranges::transform(values, texts.begin(), valid_utf8);
    std::ranges::transform(texts, pointers.begin(), &std::string::c_str);
    write(memory_type<T>(), pointers.data());
  } else {
    write(memory_type<T>(), values.data());
  }
}

template <class T>
void write_attribute(hid_t object, const std::string& name, const Shape& shape, std::span<const T> values) {
  if (check(H5Aexists(object, name.c_str())) > 0) check(H5Adelete(object, name.c_str()));
  with_buffer(values, [&](hid_t type, const void* buffer) {
    Handle attribute(H5Acreate2(object, name.c_str(), type, space_of(shape), H5P_DEFAULT, H5P_DEFAULT));
    if (!values.empty()) check(H5Awrite(attribute, type, buffer));
    attribute.close();
  });
}

void write_attributes(hid_t object, const Attributes& attributes) {
  for (const auto& entry : attributes) {
    const auto write = [&]<class T>(const T& value) {
      if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
        write_attribute(object, entry.first, {}, std::span<const T>(&value, 1));
      } else {
        write_attribute(object, entry.first, {value.size()}, std::span(value));
      }
    };
    std::visit(write, entry.second);
  }
}

Handle write_dataset(hid_t group, const std::string& name, const Shape& shape, Values values) {
  const auto write = [&]<class T>(std::span<const T> typed) {
    if (typed.size() != count(shape)) {
      throw std::logic_error(fmt::format("{} has {} values for {} places", name, typed.size(), count(shape)));
    }
    // HDF5 has no checksums for strings of variable length.
    const Handle layout =
        std::is_same_v<T, std::string> ? creation_list(H5P_DATASET_CREATE) : checksummed_layout(shape, sizeof(T));
    Handle dataset;
    with_buffer(typed, [&](hid_t type, const void* buffer) {
      dataset = Handle(H5Dcreate2(group, name.c_str(), type, space_of(shape), H5P_DEFAULT, layout, H5P_DEFAULT));
      if (!typed.empty()) check(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, buffer));
    });
    return dataset;
  };
  return std::visit(write, values);
}

}  // namespace

struct Writer::State {
  std::filesystem::path destination;
  std::optional<Replacement> replacement;
  Handle file;

  /// Runs `action` under the library's mutex, and puts the file's name on its failure.
  void attempt(const std::function<void()>& action) const {
    const auto failure = [&](const std::string& reason) {
      return std::runtime_error(fmt::format("cannot write {}: {}", destination.string(), reason));
    };
    try {
      const auto lock = hold_library();
      action();
    } catch (const LibraryError& error) {
      throw failure(error.what());
    } catch (const std::system_error& error) {
      throw failure(error.code().message());
    }
  }

  Handle group(const std::filesystem::path& path) const {
    Handle current(H5Gopen2(file, "/", H5P_DEFAULT));
    for (const std::filesystem::path& name : path.relative_path()) {
      current =
          Handle(check(H5Lexists(current, name.c_str(), H5P_DEFAULT)) > 0
                     ? H5Gopen2(current, name.c_str(), H5P_DEFAULT)
                     : H5Gcreate2(current, name.c_str(), H5P_DEFAULT, creation_list(H5P_GROUP_CREATE), H5P_DEFAULT));
    }
    return current;
  }
};

Writer::Writer(const std::filesystem::path& destination) : state_(std::make_unique<State>()) {
  state_->destination = destination;
  state_->attempt([&] {
    const Replacement& replacement = state_->replacement.emplace(destination);
    const Handle access = unlocked_access();
    // The format of HDF5 1.8 is the oldest with checksums on its own structures and with attributes of any size.
    check(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18));
    state_->file = Handle(H5Fcreate(replacement.path().c_str(), H5F_ACC_TRUNC, creation_list(H5P_FILE_CREATE), access));
  });
}

Writer::~Writer() = default;

void Writer::attributes(const std::string& group, const Attributes& attributes) {
  state_->attempt([&] { write_attributes(state_->group(group), attributes); });
}

void Writer::coordinate(const std::string& group, const std::string& name, Values values,
                        const Attributes& attributes) {
  state_->attempt([&] {
    const hsize_t length = std::visit([](auto typed) { return typed.size(); }, values);
    Handle dataset = write_dataset(state_->group(group), name, {length}, values);
    check(H5DSset_scale(dataset, name.c_str()));
    write_attributes(dataset, attributes);
    dataset.close();
  });
}

void Writer::dimension(const std::string& group, const std::string& name, std::size_t length) {
  state_->attempt([&] {
    Handle dataset(H5Dcreate2(state_->group(group), name.c_str(), H5T_IEEE_F32BE, space_of({length}), H5P_DEFAULT,
                              creation_list(H5P_DATASET_CREATE), H5P_DEFAULT));
    // netCDF readers look for these very words.
    const std::string label = fmt::format("This is a netCDF dimension but not a netCDF variable.{:10}", length);
    check(H5DSset_scale(dataset, label.c_str()));
    dataset.close();
  });
}

void Writer::variable(const std::string& group, const std::string& name, const std::vector<std::string>& dimensions,
                      Values values, const Attributes& attributes) {
  state_->attempt([&] {
    const Handle parent = state_->group(group);
    std::vector<Handle> scales;
    Shape shape;
    for (const std::string& dimension : dimensions) {
      scales.emplace_back(H5Dopen2(parent, dimension.c_str(), H5P_DEFAULT));
      shape.push_back(extent(Handle(H5Dget_space(scales.back()))).at(0));
    }
    Handle dataset = write_dataset(parent, name, shape, values);
    for (unsigned axis = 0; axis < scales.size(); ++axis) check(H5DSattach_scale(dataset, scales[axis], axis));
    write_attributes(dataset, attributes);
    dataset.close();
  });
}

void Writer::matrix(const std::string& name, const Matrix& matrix, const Attributes& attributes) {
  const Matrix by_rows = transposed(matrix);  // a Matrix is column-major, and a dataset row-major
  state_->attempt([&] {
    const Shape shape{static_cast<hsize_t>(matrix.rows()), static_cast<hsize_t>(matrix.cols())};
    Handle dataset = write_dataset(state_->file, name, shape, by_rows.values());
    write_attributes(dataset, attributes);
    dataset.close();
  });
}

void Writer::commit() {
  state_->attempt([&] {
    state_->file.close();
    state_->replacement.value().commit();
  });
}

}  // namespace spinodal::store
