#include "learn/amp/priors.hpp"

#include <cmath>
#include <utility>
#include "learn/amp/knob.hpp"

namespace spinodal::amp {

template <class T>
Entries<T>::Entries(Prior prior, int workers, bool counting)
    : prior_(std::move(prior)), gauss_bernoulli_(prior_.gauss_bernoulli()), counting_(counting), counts_(workers) {}

template <class T>
void Entries<T>::denoise(const Tile& tile, std::span<const T> a, std::span<const T> b, std::span<T> mean,
                         std::span<T> variance) {
  Activity found;
  if (gauss_bernoulli_) {
    found = kernels_.gauss_bernoulli(
        {a, b.data(), mean.data(), variance.data(), static_cast<T>(prior_.density()), static_cast<T>(scale_ * scale_)});
  } else if (counting_) {
    found = count_each(a, b, mean, variance);
  } else {
    prior_.denoise(a, b, mean, variance);
  }
  Count& count = counts_[tile.part.worker];
  count.sums.active += found.active;
  count.sums.power += found.power;
  count.entries += static_cast<double>(a.size());
}

template <class T>
Activity Entries<T>::count_each(std::span<const T> a, std::span<const T> b, std::span<T> mean,
                                std::span<T> variance) const {
  Activity found;
  for (std::size_t i = 0; i < a.size(); ++i) {
    const Posterior posterior = prior_.posterior(a[i] * scale_ * scale_, b[i] * scale_);
    mean[i] = static_cast<T>(scale_ * posterior.mean);
    variance[i] = static_cast<T>(scale_ * scale_ * posterior.variance);
    found.active += posterior.active;
    found.power += mean[i] * mean[i] + variance[i];
  }
  return found;
}

template <class T>
void Entries<T>::assume(double density, double scale) {
  if (density != prior_.density()) prior_ = Prior(prior_.law(), density, prior_.shift());
  scale_ = scale;
}

template <class T>
Activity Entries<T>::activity() {
  Count all;
  for (Count& count : counts_) {
    all.sums.active += count.sums.active;
    all.sums.power += count.sums.power;
    all.entries += std::exchange(count, {}).entries;
  }
  return {.active = all.sums.active / all.entries, .power = all.sums.power / all.entries};
}

template <class T>
Atoms<T>::Atoms(const Prior& prior, Index rows, const Matrix& f_copy, double eta, bool on_sphere) : entries_(prior, 1) {
  const Batching lanes = Batching::single(rows);
  if (!f_copy.empty() && eta > 0) {
    copy_a_ = static_cast<T>(1 / eta);
    copy_b_ = Panels<T>(lanes, f_copy.cols());
    const double factor = std::sqrt(1 + eta) / eta;
    copy_b_.fill([&](Index row, Index atom) { return factor * f_copy(row, atom); });
    a_.resize(Tile::capacity(lanes.width));
    b_ = a_;
  }
  if (on_sphere) {
    row_share_.resize(lanes.width);
    std::fill_n(row_share_.begin(), rows, static_cast<T>(1 / (static_cast<double>(rows) * prior.second_moment())));
  }
}

template <class T>
void Atoms<T>::denoise(const Tile& tile, std::span<const T> a, std::span<const T> b, std::span<T> mean,
                       std::span<T> variance) {
  if (copy_a_ > 0) {
    std::ranges::transform(a, a_.begin(), [&](T entry) { return entry + copy_a_; });
    std::ranges::transform(b, tile.of(copy_b_[0]), b_.begin(), std::plus());
    a = {a_.data(), a.size()};
    b = {b_.data(), b.size()};
  }
  entries_.denoise(tile, a, b, mean, variance);
  if (!row_share_.empty()) kernels_.sphere({{mean.data(), tile.lanes, tile.lines}, variance.data(), row_share_.data()});
  if (KNOB(SV, 1) != 1) for (T& v : variance) v *= T(KNOB(SV, 1));
}

template <class T>
Guess<T> guess_f(const Belief& f) {
  Guess<T> guess{Panels<T>(Batching::single(f.mean.rows()), f.mean.cols()), f.variance};
  guess.mean.fill([&](Index row, Index atom) { return f.mean(row, atom); });
  return guess;
}

template <class T>
Guess<T> guess_x(const Belief& x, const Batching& samples) {
  Guess<T> guess{Panels<T>(samples, x.mean.rows()), x.variance};
  guess.mean.fill([&](Index sample, Index atom) { return x.mean(atom, sample); });
  return guess;
}

template class Entries<float>;
template class Entries<double>;
template class Atoms<float>;
template class Atoms<double>;
template Guess<float> guess_f(const Belief&);
template Guess<double> guess_f(const Belief&);
template Guess<float> guess_x(const Belief&, const Batching&);
template Guess<double> guess_x(const Belief&, const Batching&);

}  // namespace spinodal::amp
