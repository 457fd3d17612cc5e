#include "exchange/npy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <map>

#include "spinodal/error.hpp"
#include "spinodal/parameters.hpp"

namespace spinodal {
namespace {

constexpr std::size_t kLongestHeader = 1 << 20;

[[noreturn]] void damaged(std::string_view why) {
  throw InputError(fmt::format("the .npy file is damaged ({}); save or copy it again", why));
}

void read_bytes(std::istream& in, std::span<char> out) {
  if (!in.read(out.data(), static_cast<std::streamsize>(out.size()))) damaged("it ends early");
}

std::size_t read_little_endian(std::istream& in, std::size_t bytes) {
  std::array<char, sizeof(std::uint32_t)> digits{};
  read_bytes(in, {digits.data(), bytes});
  std::size_t value = 0;
  for (std::size_t k = 0; k < bytes; ++k) value |= std::size_t{static_cast<unsigned char>(digits[k])} << (8 * k);
  return value;
}

/// The header is a Python dictionary. This is its text from the start of one key's value.
std::string_view value_of(std::string_view header, std::string_view key) {
  const std::size_t start = header.find_first_not_of(": ", header.find(':', header.find(key)));
  if (start == std::string_view::npos) damaged(fmt::format("its header has no {}", key));
  return header.substr(start);
}

std::string parse_type(std::string_view text) {
  if (text.starts_with('[')) throw InputError("the array holds records, and must hold real numbers");
  return std::string(text.substr(1, text.find(text.front(), 1) - 1));
}

std::vector<std::size_t> parse_shape(std::string_view text) {
  std::vector<std::size_t> shape;
  text = text.substr(0, text.find(')'));
  // Python 2 wrote an L after a long integer.
  for (std::size_t next = 0; (next = text.find_first_not_of("(, L", next)) != std::string_view::npos;) {
    const auto parsed = std::from_chars(text.data() + next, text.data() + text.size(), shape.emplace_back());
    if (parsed.ec != std::errc()) damaged("its shape is not a list of lengths");
    next = parsed.ptr - text.data();
  }
  return shape;
}

/// IEEE 754's 16-bit number: a sign, 5 bits of exponent and 10 of fraction.
struct Half {
  std::uint16_t bits;

  explicit operator double() const {
    const int exponent = (bits >> 10) & 0x1f;
    const int fraction = bits & 0x3ff;
    const double sign = (bits >> 15) != 0 ? -1 : 1;
    if (exponent == 0x1f) return fraction == 0 ? sign * kInfinity : kNaN;
    return sign * (exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 0x400, exponent - 25));
  }
};

struct Decoder {
  std::size_t bytes;
  double (*decode)(const char*);
};

template <class T>
std::pair<std::string, Decoder> decoder(char kind) {
  const auto decode = [](const char* bytes) {
    T value;
    std::memcpy(&value, bytes, sizeof value);
    return static_cast<double>(value);
  };
  return {kind + std::to_string(sizeof(T)), {sizeof(T), decode}};
}

Decoder decoder_for(const std::string& type) {
  const std::map<std::string, Decoder> known{
      decoder<std::uint8_t>('b'),  decoder<std::int8_t>('i'),  decoder<std::int16_t>('i'),  decoder<std::int32_t>('i'),
      decoder<std::int64_t>('i'),  decoder<std::uint8_t>('u'), decoder<std::uint16_t>('u'), decoder<std::uint32_t>('u'),
      decoder<std::uint64_t>('u'), decoder<Half>('f'),         decoder<float>('f'),         decoder<double>('f'),
      decoder<long double>('f')};
  const std::string name = type.substr(std::min(type.find_first_not_of("<>|="), type.size()));
  if (const auto found = known.find(name); found != known.end()) return found->second;
  const std::map<char, std::string> kinds{
      {'c', "complex numbers"}, {'O', "Python objects"}, {'U', "text"}, {'S', "text"}};
  const auto kind = kinds.find(name[0]);
  throw InputError(fmt::format("the array holds {}, and must hold real numbers",
                               kind != kinds.end() ? kind->second : "the type " + type));
}

std::size_t bytes_left(std::istream& in) {
  const auto here = in.tellg();
  const auto end = in.seekg(0, std::ios::end).tellg();
  in.seekg(here);
  return end - here;
}

}  // namespace

NpyHeader read_npy_header(std::istream& in) {
  const std::size_t version = read_little_endian(in, 1);
  read_little_endian(in, 1);
  if (version < 1 || version > 3) throw InputError(fmt::format("version {} of the .npy format is not known", version));
  const std::size_t length = read_little_endian(in, version == 1 ? 2 : 4);
  if (length > kLongestHeader) damaged("its header is too long");
  std::string text(length, '\0');
  read_bytes(in, text);
  return {.type = parse_type(value_of(text, "descr")),
          .fortran_order = value_of(text, "fortran_order").starts_with("True"),
          .shape = parse_shape(value_of(text, "shape"))};
}

Matrix read_npy_matrix(std::istream& in, const NpyHeader& header) {
  const Decoder decoder = decoder_for(header.type);
  if (bytes_left(in) / decoder.bytes < header.shape[0] * header.shape[1]) damaged("it ends early");
  const bool swapped = header.type.starts_with(std::endian::native == std::endian::little ? '>' : '<');
  Matrix matrix(static_cast<Index>(header.shape[0]), static_cast<Index>(header.shape[1]));
  const Index length = header.fortran_order ? matrix.rows() : matrix.cols();
  std::vector<char> line(length * decoder.bytes);
  for (Index outer = 0; outer * length < matrix.size(); ++outer) {
    read_bytes(in, line);
    for (Index inner = 0; inner < length; ++inner) {
      char* const bytes = &line[inner * decoder.bytes];
      if (swapped) std::reverse(bytes, bytes + decoder.bytes);
      (header.fortran_order ? matrix(inner, outer) : matrix(outer, inner)) = decoder.decode(bytes);
    }
  }
  return matrix;
}

}  // namespace spinodal
