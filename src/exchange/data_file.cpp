#include "exchange/data_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <climits>
#include <cmath>
#include <fstream>

#include "exchange/foreign_formats.hpp"
#include "exchange/npy.hpp"
#include "numerics/linalg.hpp"
#include "spinodal/error.hpp"
#include "spinodal/parameters.hpp"
#include "store/reader.hpp"

namespace spinodal {
namespace {

/// So much of a file tells its format.
constexpr std::size_t kStartBytes = 4096;

/// What netCDF leaves in a real variable's entries that were never written.
constexpr double kUnwritten = 9.9692099683868690e+36;

constexpr std::size_t kMostNamesListed = 8;
constexpr int kDeepestGroup = 3;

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

/// The numbers of an attribute, even if they were written as text; none if it is absent.
std::vector<double> numbers_in(const store::Attributes& attributes, const std::string& name) {
  if (!attributes.contains(name)) return {};
  return std::visit(
      [&]<class T>(const T& value) -> std::vector<double> {
        if constexpr (std::is_same_v<T, std::string>) {
          double number = 0;
          const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), number);
          if (error == std::errc() && end == value.data() + value.size()) return {number};
          throw InputError(fmt::format("{} = \"{}\" must be a number", name, value));
        } else if constexpr (std::is_arithmetic_v<T>) {
          return {static_cast<double>(value)};
        } else {
          return {value.begin(), value.end()};
        }
      },
      attributes.at(name));
}

/// A mark in double precision may stand for data in half precision.
double as_stored(double mark, const store::Reader::Storage& storage) {
  constexpr int kHalfDigits = 11;
  if (storage.whole || storage.bytes >= sizeof(float)) return mark;
  int exponent = 0;
  const double fraction = std::frexp(mark, &exponent);
  return std::ldexp(std::nearbyint(std::ldexp(fraction, kHalfDigits)), exponent - kHalfDigits);
}

/// CF conventions, sections 2.5.1 and 8.1: the marks of missing values apply to the data as stored.
void decode(Matrix& y, const store::Attributes& attributes, const store::Reader::Storage& storage) {
  std::vector<double> marks{kUnwritten};
  // netCDF keeps its default marks there. Zero is data, and so is any value of a byte.
  if (storage.fill && *storage.fill != 0 && storage.bytes > 1) marks.push_back(*storage.fill);
  for (const char* const name : {"_FillValue", "missing_value"}) {
    for (const double mark : numbers_in(attributes, name)) {
      marks.insert(marks.end(), {mark, static_cast<float>(mark), as_stored(mark, storage)});
    }
  }
  const auto sign = attributes.find("_Unsigned");
  const bool wraps = storage.whole && sign != attributes.end() && sign->second == store::Attribute(std::string("true"));
  const double period = wraps ? std::ldexp(1, CHAR_BIT * static_cast<int>(storage.bytes)) : 0;
  const auto one = [&](const char* name, double fallback) {
    const std::vector<double> numbers = numbers_in(attributes, name);
    if (numbers.size() > 1) throw InputError(fmt::format("{} must be one number, and is {}", name, numbers.size()));
    return numbers.empty() ? fallback : numbers.front();
  };
  const double scale = one("scale_factor", 1);
  const double offset = one("add_offset", 0);
  for (double& entry : y.values()) {
    entry = std::ranges::count(marks, entry) > 0 ? kNaN : (entry < 0 ? entry + period : entry) * scale + offset;
  }
}

void collect_matrices(const store::Reader& reader, const std::string& group, int depth,
                      std::vector<std::string>& found) {
  for (const std::string& name : reader.children(group.empty() ? "/" : group)) {
    if (found.size() == kMostNamesListed) return;
    const std::string path = fmt::format("{}/{}", group, name);
    if (reader.is_array(path) && reader.shape(path).size() == 2) found.push_back(path);
    if (reader.is_group(path) && depth < kDeepestGroup) collect_matrices(reader, path, depth + 1, found);
  }
}

Matrix read_hdf5(const std::filesystem::path& file, const std::string& dataset, double most_entries) {
  const store::Reader reader(file);
  if (!reader.is_array(dataset)) {
    std::vector<std::string> found;
    collect_matrices(reader, "", 0, found);
    throw InputError(fmt::format("{} has no {}{}", file.string(), reader.has(dataset) ? "array " + dataset : dataset,
                                 found.empty() ? ", nor any other matrix"
                                               : fmt::format("; name one of {}, as in {}:{}", fmt::join(found, ", "),
                                                             file.string(), found.front())));
  }
  const std::vector<std::size_t> shape = reader.shape(dataset);
  naming(file, [&] { check_shape(shape, most_entries); });
  Matrix y = reader.matrix(dataset);
  const store::Attributes attributes = reader.attributes(dataset);
  const store::Reader::Storage storage = reader.storage(dataset);
  naming(file, [&] { decode(y, attributes, storage); });
  return attributes.contains("MATLAB_class") ? transposed(y) : y;  // MATLAB writes its columns as rows
}

}  // namespace

DataSource data_source(const std::string& text) {
  std::error_code absent;
  if (std::filesystem::exists(text, absent)) return {text};
  for (std::size_t colon = text.find(':'); colon != std::string::npos; colon = text.find(':', colon + 1)) {
    if (!std::filesystem::is_regular_file(text.substr(0, colon), absent)) continue;
    return {text.substr(0, colon), (std::filesystem::path("/") / text.substr(colon + 1)).string()};
  }
  return {text};
}

Matrix read_data(const DataSource& source, double most_entries, const std::string& default_dataset) {
  std::ifstream in(source.file, std::ios::binary);
  std::string start(kNpyMagic.size(), '\0');
  start.resize(in.read(start.data(), std::ssize(start)).gcount());
  if (start == kNpyMagic) {
    return naming(source.file, [&] {
      if (!source.dataset.empty()) throw InputError("a .npy file has one array; remove :" + source.dataset);
      const NpyHeader header = read_npy_header(in);
      check_shape(header.shape, most_entries);
      return read_npy_matrix(in, header);
    });
  }
  std::error_code unreadable;  // which the reader reports
  if (std::filesystem::is_regular_file(source.file, unreadable) && !store::is_hdf5(source.file)) {
    std::string more(kStartBytes, '\0');
    more.resize(in.read(more.data(), std::ssize(more)).gcount());
    throw InputError(conversion_advice(source, start + more));
  }
  return read_hdf5(source.file, source.dataset.empty() ? default_dataset : source.dataset, most_entries);
}

}  // namespace spinodal
