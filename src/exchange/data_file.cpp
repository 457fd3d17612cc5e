#include "exchange/data_file.hpp"

#include <fmt/format.h>

#include <array>
#include <fstream>

#include "exchange/npy.hpp"
#include "spinodal/error.hpp"
#include "store/reader.hpp"

namespace spinodal {
namespace {

constexpr std::string_view kZipMagic = "PK\x03\x04";

void check_shape(const std::vector<std::size_t>& shape, double most_entries) {
  if (shape.size() != 2) {
    throw InputError(
        fmt::format("the array is {}-d, and must be a 2-d matrix with a sample in each column", shape.size()));
  }
  const double entries = static_cast<double>(shape[0]) * static_cast<double>(shape[1]);
  if (entries == 0) throw InputError(fmt::format("the array is empty ({} x {})", shape[0], shape[1]));
  if (entries > most_entries) {
    throw InputError(
        fmt::format("the array is {} x {}, and this machine's memory holds a fit of {:.3g} entries; use "
                    "fewer samples",
                    shape[0], shape[1], most_entries));
  }
}

template <class Read>
auto naming(const std::filesystem::path& file, const Read& read) {
  try {
    return read();
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", file.string(), error.what()));
  }
}

Matrix read_hdf5(const std::filesystem::path& file, double most_entries) {
  std::error_code unreadable;  // which the reader reports
  if (std::filesystem::is_regular_file(file, unreadable) && !store::is_hdf5(file)) {
    throw InputError(file.string() + " is not an HDF5 file; the data must be a .npy file, or an HDF5 file with /Y");
  }
  const store::Reader reader(file);
  if (!reader.has("/Y")) {
    const std::vector<std::string> names = reader.children("/");
    throw InputError(fmt::format("{} has no /Y; {}", file.string(),
                                 names.size() == 1 ? "rename /" + names[0] : "store the matrix under that name"));
  }
  const std::vector<std::size_t> shape = reader.shape("/Y");
  naming(file, [&] { check_shape(shape, most_entries); });
  return reader.matrix("/Y");
}

}  // namespace

Matrix read_data(const std::filesystem::path& file, double most_entries) {
  std::ifstream in(file, std::ios::binary);
  std::array<char, kNpyMagic.size()> first{};
  in.read(first.data(), first.size());
  const std::string_view magic(first.data(), first.size());
  if (magic.starts_with(kZipMagic)) {
    throw InputError(fmt::format("{} is a zip archive, such as .npz; write the matrix with numpy.save", file.string()));
  }
  if (magic != kNpyMagic) return read_hdf5(file, most_entries);
  return naming(file, [&] {
    const NpyHeader header = read_npy_header(in);
    check_shape(header.shape, most_entries);
    return read_npy_matrix(in, header);
  });
}

}  // namespace spinodal
