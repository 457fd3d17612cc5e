#include "learn/amp/cpu/observed.hpp"

#include <type_traits>

namespace spinodal::amp {

template <class T>
Observed<T>::Observed(const Matrix& y, const Batching& samples, const Model& model,
                      const std::vector<std::uint8_t>& noisy_rows, const Basis& basis)
    : y_(samples, y.rows(), static_cast<T>(kNaN)), model_(model), noisy_rows_(noisy_rows) {
  if (const auto steps = model.channel(false).activation().steps(); steps && std::is_same_v<T, float>) {
    levels_.emplace(*steps);
  }
  for (Index batch = 0; batch < samples.batches(); ++batch) {
    const Index first = samples.first(batch);
    Matrix block = basis.coordinates(y, first, samples.used(batch));
    if (levels_) {
      for (double& entry : block.values()) entry = levels_->number_of(entry);
    }
    y_.fill(batch, [&](Index sample, Index row) { return block(row, sample - first); });
  }
  noisy_rows_.resize(y.rows());
}

template <class T>
void Observed<T>::respond(const Tile& tile, std::span<const T> omega, std::span<const T> v, std::span<T> g,
                          std::span<T> h) {
  const std::span<const T> y = tile.of(y_[tile.part.batch]);
  const auto channel_of = [&](Index line) { return &model_.channel(noisy_rows_[tile.first + line] != 0); };
  // Runs of rows that share a channel.
  for (Index begin = 0, end = 0; begin < tile.lines; begin = end) {
    const Channel& channel = *channel_of(begin);
    while (end < tile.lines && channel_of(end) == &channel) ++end;
    const auto run = [&](auto entries) { return entries.subspan(begin * tile.lanes, (end - begin) * tile.lanes); };
    if (channel.gaussian()) {
      const auto noise = static_cast<T>(channel.noises().front().variance);
      kernels_.gaussian_noise({run(y), run(omega).data(), run(v).data(), run(g).data(), run(h).data(), noise});
    } else if (!levels_) {
      channel.respond(run(y), run(omega), run(v), run(g), run(h));
    } else if constexpr (std::is_same_v<T, float>) {
      respond_to_steps({run(y), run(omega).data(), run(v).data(), run(g).data(), run(h).data(), levels_->intervals(),
                        channel.noises()});
    }
    if (plain_.empty() || &channel != &model_.channel(false)) continue;
    for (Index i = begin * tile.lanes; i < end * tile.lanes; ++i) {
      plain_[tile.part.batch] += channel.residuals(levels_ ? levels_->value_of(y[i]) : y[i], omega[i], v[i]);
    }
  }
}

template <class T>
void Observed<T>::assume(const Model& model) {
  model_ = model;
  plain_.assign(y_.batching().batches(), {});
}

template <class T>
std::optional<double> Observed<T>::plain_misfit() const {
  Residuals all;
  for (const Residuals& batch : plain_) all += batch;
  return all.misfit();
}

template class Observed<float>;
template class Observed<double>;

}  // namespace spinodal::amp
