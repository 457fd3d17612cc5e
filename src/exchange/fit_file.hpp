#pragma once

#include <filesystem>

#include "spinodal/fit.hpp"
#include "store/attribute.hpp"

// What `fit` and `encode` write (docs/fit.md, "Output").
namespace spinodal {

/// `origin` says how the fit was made.
void write_fit(const std::filesystem::path& file, const Fit& fit, const store::Attributes& origin);

/// What encode() needs of a fit. Throws InputError, also if a matrix has more than `most_entries`.
Fit read_dictionary(const std::filesystem::path& file, double most_entries);

}  // namespace spinodal
