#include "learn/amp/observed.hpp"

namespace spinodal::amp {

template <class T>
Observed<T>::Observed(const Matrix& y, const Batching& samples, const Model& model,
                      const std::vector<std::uint8_t>& noisy_rows, const Basis& basis)
    : y_(samples, y.rows(), static_cast<T>(kNaN)) {
  for (Index batch = 0; batch < samples.batches(); ++batch) {
    const Index first = samples.first(batch);
    const Matrix block = basis.coordinates(y, first, samples.used(batch));
    y_.fill(batch, [&](Index sample, Index row) { return block(row, sample - first); });
  }
  for (Index i = 0; i < y.rows(); ++i) channels_.push_back(&model.channel(!noisy_rows.empty() && noisy_rows[i] != 0));
}

template <class T>
void Observed<T>::respond(const Tile& tile, std::span<const T> omega, std::span<const T> v, std::span<T> g,
                          std::span<T> h) {
  const std::span<const T> y = tile.of(y_[tile.part.batch]);
  // Runs of rows that share a channel.
  for (Index begin = 0, end = 0; begin < tile.lines; begin = end) {
    const Channel* const channel = channels_[tile.first + begin];
    while (end < tile.lines && channels_[tile.first + end] == channel) ++end;
    const auto run = [&](auto entries) { return entries.subspan(begin * tile.lanes, (end - begin) * tile.lanes); };
    if (channel->gaussian()) {
      const auto noise = static_cast<T>(channel->noises().front().variance);
      kernels_.gaussian_noise({run(y), run(omega).data(), run(v).data(), run(g).data(), run(h).data(), noise});
    } else {
      channel->respond(run(y), run(omega), run(v), run(g), run(h));
    }
  }
}

template class Observed<float>;
template class Observed<double>;

}  // namespace spinodal::amp
