#pragma once

#include <algorithm>
#include <new>
#include <span>
#include <vector>

#include "learn/archive.hpp"
#include "numerics/products.hpp"
#include "spinodal/matrix.hpp"

namespace spinodal::amp {

/// Every line of a panel holds a multiple of this many entries, so that no kernel has a ragged end.
inline constexpr Index kLaneMultiple = 16;

template <class T>
struct CacheLineAllocator {
  using value_type = T;
  static constexpr std::align_val_t kAlignment{64};

  CacheLineAllocator() = default;
  template <class U>
  explicit CacheLineAllocator(const CacheLineAllocator<U>& /*other*/) {}
  T* allocate(std::size_t count) { return static_cast<T*>(::operator new(count * sizeof(T), kAlignment)); }
  void deallocate(T* data, std::size_t /*count*/) { ::operator delete(data, kAlignment); }
  bool operator==(const CacheLineAllocator&) const = default;
};

template <class T>
using Aligned = std::vector<T, CacheLineAllocator<T>>;

/// A borrowed block without gaps: `lines` lines of `lanes` entries. The lanes of X, Z and Y are samples and their
/// lines are rows; the lanes of F are rows and its lines are atoms.
template <class T>
struct Panel {
  T* data;
  Index lanes;
  Index lines;

  T* line(Index k) const { return data + k * lanes; }
  Panel part(Index first, Index count) const { return {line(first), lanes, count}; }
  std::span<T> values() const { return {data, static_cast<std::size_t>(lanes * lines)}; }
  Operand<std::remove_const_t<T>> operand() const { return operand_of(lanes); }
  Operand<std::remove_const_t<T>> operand_of(Index used_lanes) const { return {data, used_lanes, lines, lanes}; }
};

/// How `count` lanes are cut into batches. The last batch is padded with lanes that stand for nothing.
struct Batching {
  Index count = 0;
  Index width = 0;  ///< a multiple of kLaneMultiple

  static Index round_up(Index lanes) { return (lanes + kLaneMultiple - 1) / kLaneMultiple * kLaneMultiple; }
  static Batching single(Index count) { return {count, round_up(count)}; }

  Index padded() const { return round_up(count); }
  Index batches() const { return (count + width - 1) / width; }
  Index first(Index batch) const { return batch * width; }
  Index lanes(Index batch) const { return std::min(width, padded() - first(batch)); }
  Index used(Index batch) const { return std::min(width, count - first(batch)); }
};

/// A matrix stored as one panel for each batch.
template <class T>
class Panels {
 public:
  Panels() = default;
  Panels(const Batching& batching, Index lines, T fill = 0)
      : batching_(batching), lines_(lines), values_(static_cast<std::size_t>(batching.padded() * lines), fill) {}

  const Batching& batching() const { return batching_; }
  Index lines() const { return lines_; }
  std::span<T> values() { return values_; }
  void persist(Archive& archive) { archive(values_); }

  Panel<T> operator[](Index batch) { return {values_.data() + start(batch), batching_.lanes(batch), lines_}; }
  Panel<const T> operator[](Index batch) const {
    return {values_.data() + start(batch), batching_.lanes(batch), lines_};
  }

  T& at(Index lane, Index line) { return (*this)[lane / batching_.width].line(line)[lane % batching_.width]; }
  T at(Index lane, Index line) const { return (*this)[lane / batching_.width].line(line)[lane % batching_.width]; }

  /// Sets every entry of a batch, but for the padding, to value(lane, line).
  template <class Value>
  void fill(Index batch, Value value) {
    visit(*this, batch, [&](T& entry, Index lane, Index line) { entry = static_cast<T>(value(lane, line)); });
  }

  template <class Value>
  void fill(Value value) {
    for (Index batch = 0; batch < batching_.batches(); ++batch) fill(batch, value);
  }

  /// The matrix with a column for each lane, plus `shift`.
  Matrix lanes_as_columns(double shift = 0) const {
    Matrix out(lines_, batching_.count);
    for (Index batch = 0; batch < batching_.batches(); ++batch) {
      visit(*this, batch, [&](T entry, Index lane, Index line) { out(line, lane) = entry + shift; });
    }
    return out;
  }

  Matrix lanes_as_rows() const {
    Matrix out(batching_.count, lines_);
    for (Index batch = 0; batch < batching_.batches(); ++batch) {
      visit(*this, batch, [&](T entry, Index lane, Index line) { out(lane, line) = entry; });
    }
    return out;
  }

 private:
  Index start(Index batch) const { return batching_.first(batch) * lines_; }

  /// Goes through a few lanes at a time, so that a transposed copy stays in cache on both sides.
  template <class Self, class Action>
  static void visit(Self& self, Index batch, Action action) {
    const Batching& batching = self.batching_;
    const auto panel = self[batch];
    for (Index begin = 0; begin < batching.used(batch); begin += kLaneMultiple) {
      const Index end = std::min(begin + kLaneMultiple, batching.used(batch));
      for (Index line = 0; line < panel.lines; ++line) {
        for (Index lane = begin; lane < end; ++lane) {
          action(panel.line(line)[lane], batching.first(batch) + lane, line);
        }
      }
    }
  }

  Batching batching_;
  Index lines_ = 0;
  Aligned<T> values_;
};

}  // namespace spinodal::amp
