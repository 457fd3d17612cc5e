#pragma once

#include <filesystem>
#include <string>

#include "spinodal/matrix.hpp"

namespace spinodal {

/// Where a user's matrix is.
struct DataSource {
  std::filesystem::path file;
  std::string dataset;  ///< of an HDF5 file; empty if none is named
};

/// FILE or FILE:/name. A file whose own name has the colon comes first.
DataSource data_source(const std::string& text);

/// A .npy file, or a dataset of an HDF5 or netCDF-4 file, whatever the file's name ends in. CF's marks of missing
/// values become NaN, and packed values are unpacked. Throws InputError, also if it has more than `most_entries`.
Matrix read_data(const DataSource& source, double most_entries, const std::string& default_dataset = "/Y");

}  // namespace spinodal
