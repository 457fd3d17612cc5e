#include "exchange/foreign_formats.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace spinodal {
namespace {

/// A Python string.
std::string literal_of(std::string_view text) {
  std::string literal = "\"";
  for (const char letter : text) {
    const bool plain = letter != '"' && letter != '\\' && static_cast<unsigned char>(letter) >= ' ';
    literal += plain ? std::string(1, letter) : fmt::format("\\x{:02x}", static_cast<unsigned char>(letter));
  }
  return literal + '"';
}

/// An empty field or a word becomes NaN. Beside semicolons, a comma is a decimal point.
std::string table_reader(const std::string& file, std::string_view start) {
  const auto has = [&](char letter) { return start.find(letter) != std::string_view::npos; };
  const std::string lines = fmt::format("open({}, encoding=\"utf-8-sig\", errors=\"replace\")", file);
  if (has(';')) return fmt::format(R"(numpy.genfromtxt((s.replace(",", ".") for s in {}), delimiter=";"))", lines);
  return fmt::format("numpy.genfromtxt({}{})", lines,
                     has('\t')  ? R"(, delimiter="\t")"
                     : has(',') ? R"(, delimiter=",")"
                                : "");
}

}  // namespace

std::string conversion_advice(const DataSource& source, std::string_view start) {
  const std::string file = literal_of(source.file.string());
  const std::string name = source.dataset.empty() ? "" : literal_of(source.dataset.substr(1));
  const std::string refusal = "the data must be a .npy file, or an HDF5 or netCDF-4 file";
  const auto advice = [&](const char* kind, const char* modules, const std::string& array) {
    return fmt::format("{} is {}; {}. In Python:\n  import {}; numpy.save({}, {})", source.file.string(), kind, refusal,
                       modules, literal_of(source.file.string() + ".npy"), array);
  };
  // The named array of a mapping, or else its largest.
  const auto chosen = [&](const std::string& arrays) {
    return name.empty() ? fmt::format("max({}.values(), key=numpy.size)", arrays) : fmt::format("{}[{}]", arrays, name);
  };
  if (start.starts_with("PK\x03\x04")) {
    return advice("a zip archive, such as .npz", "numpy", chosen(fmt::format("numpy.load({})", file)));
  }
  if (start.starts_with("MATLAB")) {
    return advice("a MATLAB file", "numpy, scipy.io", chosen(fmt::format("scipy.io.loadmat({})", file)));
  }
  if (start.size() > 3 && start.starts_with("CDF") && start[3] < '\t') {
    return advice("a classic netCDF file", "numpy, xarray", chosen(fmt::format("xarray.open_dataset({})", file)));
  }
  if (!start.empty() && std::ranges::count(start, '\0') == 0) {
    return advice("text, such as CSV", "numpy", table_reader(file, start));
  }
  return fmt::format("{} is not an HDF5 file; {}", source.file.string(), refusal);
}

}  // namespace spinodal
