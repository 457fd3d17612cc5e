#pragma once

#include <filesystem>

#include "spinodal/matrix.hpp"

namespace spinodal {

/// A user's matrix: a .npy file, or /Y of an HDF5 file, whatever its name ends in. Throws InputError, also if it has
/// more than `most_entries`.
Matrix read_data(const std::filesystem::path& file, double most_entries);

}  // namespace spinodal
