#pragma once

#include <cstddef>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace spinodal::sweep {

/// Values as the bytes of a message between ranks, which all run the same build.
class Packer {
 public:
  template <class T>
  requires std::is_arithmetic_v<T> || std::is_enum_v<T>
  void put(T value) { bytes_.append(reinterpret_cast<const char*>(&value), sizeof value); }

  void put(std::string_view text) {
    put(text.size());
    bytes_ += text;
  }

  template <class T>
  void put(const std::vector<T>& values) {
    put(values.size());
    for (const T& value : values) put(value);
  }

  std::string& bytes() { return bytes_; }

 private:
  std::string bytes_;
};

/// Reads what a Packer wrote, from bytes that outlive it.
class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : rest_(bytes) {}

  bool empty() const { return rest_.empty(); }

  template <class T>
  T get() {
    if constexpr (std::is_convertible_v<T, std::string_view>) {
      return T(take(get<std::size_t>()));
    } else {
      T value;
      std::memcpy(&value, take(sizeof value).data(), sizeof value);
      return value;
    }
  }

  template <class T>
  std::vector<T> get_list() {
    std::vector<T> values(get<std::size_t>());
    for (T& value : values) value = get<T>();
    return values;
  }

 private:
  std::string_view take(std::size_t count) {
    if (count > rest_.size()) throw std::runtime_error("a message between ranks is cut short; do all run one build?");
    const std::string_view front = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return front;
  }

  std::string_view rest_;
};

}  // namespace spinodal::sweep
