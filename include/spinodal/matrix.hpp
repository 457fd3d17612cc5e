#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace spinodal {

using Index = std::ptrdiff_t;

/// A dense matrix, stored column by column. An empty one stands for "not given".
template <class T>
class BasicMatrix {
 public:
  BasicMatrix() = default;
  BasicMatrix(Index rows, Index cols, T fill = T{})
      : rows_(rows), cols_(cols), values_(static_cast<std::size_t>(rows * cols), fill) {}

  /// A copy in another precision.
  template <class U>
  explicit BasicMatrix(const BasicMatrix<U>& other)
      : rows_(other.rows()), cols_(other.cols()), values_(other.values().begin(), other.values().end()) {}

  Index rows() const { return rows_; }
  Index cols() const { return cols_; }
  Index size() const { return rows_ * cols_; }
  bool empty() const { return values_.empty(); }

  T& operator()(Index row, Index col) { return data()[row + col * rows_]; }
  const T& operator()(Index row, Index col) const { return data()[row + col * rows_]; }

  T* data() { return values_.data(); }
  const T* data() const { return values_.data(); }
  std::span<T> values() { return values_; }
  std::span<const T> values() const { return values_; }
  std::span<T> col(Index col) { return {data() + col * rows_, static_cast<std::size_t>(rows_)}; }
  std::span<const T> col(Index col) const { return {data() + col * rows_, static_cast<std::size_t>(rows_)}; }

  bool operator==(const BasicMatrix&) const = default;

 private:
  Index rows_ = 0;
  Index cols_ = 0;
  std::vector<T> values_;
};

using Matrix = BasicMatrix<double>;

}  // namespace spinodal
