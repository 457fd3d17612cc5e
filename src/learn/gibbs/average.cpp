#include "learn/gibbs/average.hpp"

#include <algorithm>

#include "numerics/vectors.hpp"

namespace spinodal::gibbs {
namespace {

/// While a run doubles. What an unmixed mode adds to the time grows two to four times.
constexpr double kMostGrowth = 1.25;

}  // namespace

void Average::add(const Matrix& sample) {
  if (origin_.empty()) {
    origin_ = sample;
    early_ = late_ = Matrix(sample.rows(), sample.cols());
  }
  for (Index i = 0; i < sample.size(); ++i) late_.data()[i] += sample.data()[i] - origin_.data()[i];
  squares_ += squared_distance(sample.values(), origin_.values());
  late_count_ += 1;
}

void Average::compare_halves() {
  const double count = early_count_ + late_count_;
  if (early_count_ > 0) {
    double gap = 0;
    double offset = 0;
    for (Index i = 0; i < origin_.size(); ++i) {
      const double early = early_.data()[i];
      const double late = late_.data()[i];
      gap += (early / early_count_ - late / late_count_) * (early / early_count_ - late / late_count_);
      offset += (early + late) * (early + late);
    }
    const double error = gap * early_count_ * late_count_ / (count * count);
    const double variance = (squares_ - offset / count) / count + error;
    time_before_ = time_;
    time_ = kInfinity;
    if (variance > 0) time_ = std::max(1.0, count * error / variance);
  }
  add_scaled(1, late_.values(), early_.values());
  std::ranges::fill(late_.values(), 0);
  early_count_ = count;
  late_count_ = 0;
}

Matrix Average::mean() const {
  Matrix mean = origin_;
  for (const Matrix* sum : {&early_, &late_})
    add_scaled(1 / (early_count_ + late_count_), sum->values(), mean.values());
  return mean;
}

bool Average::mixed(double tolerance) const {
  return time_ < kMostGrowth * time_before_ && std::max(time_, time_before_) < tolerance * early_count_;
}

}  // namespace spinodal::gibbs
