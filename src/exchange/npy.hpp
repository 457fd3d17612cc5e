#pragma once

#include <istream>
#include <string>
#include <string_view>
#include <vector>

#include "spinodal/matrix.hpp"

// NumPy's .npy format, versions 1 to 3. Both functions throw InputError.
namespace spinodal {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

struct NpyHeader {
  std::string type;  ///< byte order, kind and size, such as "<f8"
  bool fortran_order = false;
  std::vector<std::size_t> shape;
};

/// Reads on from just after the magic string.
NpyHeader read_npy_header(std::istream& in);

/// Reads on from just after the header, whose shape has two lengths. Any real, integer or boolean type will do.
Matrix read_npy_matrix(std::istream& in, const NpyHeader& header);

}  // namespace spinodal
