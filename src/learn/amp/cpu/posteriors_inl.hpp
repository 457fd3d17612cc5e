// The kernels of the priors and of Gaussian noise.
// kernels.cpp includes this once for each instruction set, so it has no guard.

HWY_BEFORE_NAMESPACE();
namespace spinodal::amp::HWY_NAMESPACE {

/// With v = 1 / (a + 1 / slab) and m = b v, the odds against x being active are
/// (1 - density) / density sqrt(slab / v) exp(-b m / 2).
template <class T>
Activity gauss_bernoulli(const DenoiseJob<T>& given) {
  const DenoiseJob<T> job = given;
  const T prior_odds = (1 - job.density) / job.density * std::sqrt(job.slab);
  const auto slab_a = all(1 / job.slab);
  const Index size = std::ssize(job.a);
  // In one loop, the chain of dependent operations would be too long for the CPU to overlap its turns. Between the
  // loops, `variance` holds sqrt(v) and `mean` holds the exponent, and then the odds times sqrt(v).
  for (Index at = 0; at < size; at += width<T>()) {
    const auto root_v = inverse_root<T>(load(job.a.data() + at) + slab_a);
    const auto score = load(job.b + at) * root_v;
    store(job.variance + at, root_v);
    store(job.mean + at, score * score);
  }
  for (Index at = 0; at < size; at += width<T>()) store(job.mean + at, bell(load(job.mean + at), prior_odds));
  auto active = all(T{0});
  auto power = all(T{0});
  for (Index at = 0; at < size; at += width<T>()) {
    const auto root_v = load(job.variance + at);
    const auto against = load(job.mean + at);
    const auto v = root_v * root_v;
    const auto m = load(job.b + at) * v;
    const auto norm = all(T{1}) / (root_v + against);
    const auto on = root_v * norm;
    const auto mean = on * m;
    const auto variance = hn::MulAdd(against * norm * mean, m, on * v);
    store(job.mean + at, mean);
    store(job.variance + at, variance);
    active = active + on;
    power = power + hn::MulAdd(mean, mean, variance);
  }
  return {.active = sum(active), .power = sum(power)};
}

/// Each part is weighed as in MixtureLaw::tilt, from a guess at x, so that their odds keep their digits at any a.
template <class T>
Activity mixture(const MixtureJob<T>& given) {
  const MixtureJob<T> job = given;
  const std::size_t parts = job.parts.size();
  // For each part; `weights` first holds the exponents.
  using PerPart = std::array<T, (kMostParts + 1) * kLaneMultiple>;
  alignas(64) PerPart weights, roots, means;
  auto active = all(T{0});
  auto power = all(T{0});
  for (Index at = 0; at < std::ssize(job.a); at += width<T>()) {
    const auto a = load(job.a.data() + at);
    const auto b = load(job.b + at);
    const auto guess = b / (a + all(job.inverse_power));
    const auto pull = guess * all(job.inverse_power);
    auto least = all(std::numeric_limits<T>::max());
    for (std::size_t k = 0, to = 0; k < parts; ++k, to += kLaneMultiple) {
      const MixturePart<T> part = job.parts[k];
      const auto v = all(part.variance);
      const auto root = part.variance > 0 ? inverse_root<T>(hn::MulAdd(a, v, all(T{1}))) : all(T{1});
      const auto away = all(part.mean) - guess;
      const auto misfit = hn::NegMulAdd(v * pull, pull, away * hn::MulSub(a, away, pull + pull));
      const auto exponent = hn::MulAdd(root * root, misfit, all(part.cost));
      least = hn::Min(least, exponent);
      store(&weights[to], exponent);
      store(&roots[to], root);
      store(&means[to], root * root * hn::MulAdd(v, b, all(part.mean)));
    }
    auto total = all(T{0});
    auto on = total;
    auto mean = total;
    for (std::size_t k = 0, to = 0; k < parts; ++k, to += kLaneMultiple) {
      const auto weight = load(&roots[to]) * bell(load(&weights[to]) - least, T{1});
      store(&weights[to], weight);
      total = total + weight;
      mean = hn::MulAdd(weight, load(&means[to]), mean);
      if (k < job.active_parts) on = total;
    }
    const auto norm = all(T{1}) / total;
    mean = mean * norm;
    auto variance = all(T{0});
    for (std::size_t k = 0, to = 0; k < parts; ++k, to += kLaneMultiple) {
      const auto root = load(&roots[to]);
      const auto gap = load(&means[to]) - mean;
      variance =
          hn::MulAdd(load(&weights[to]), hn::MulAdd(gap, gap, root * root * all(job.parts[k].variance)), variance);
    }
    variance = variance * norm;
    store(job.mean + at, mean);
    store(job.variance + at, variance);
    active = hn::MulAdd(on, norm, active);
    power = power + hn::MulAdd(mean, mean, variance);
  }
  return {.active = sum(active), .power = sum(power)};
}

template <class T>
void normal(const NormalJob<T>& given) {
  const NormalJob<T> job = given;
  for (Index k = 0, at = 0; k < job.mean.lines; ++k) {
    for (Index l = 0; l < job.mean.lanes; l += width<T>(), at += width<T>()) {
      const auto variance = all(T{1}) / (all(T{1}) + load(job.lane_a + l) + load(job.a + at));
      store(job.variance + at, variance);
      store(job.mean.data + at, variance * load(job.b + at));
    }
  }
}

template <class T>
void gaussian_noise(const RespondJob<T>& given) {
  const RespondJob<T> job = given;
  for (Index at = 0; at < std::ssize(job.y); at += width<T>()) {
    const auto y = load(job.y.data() + at);
    const auto unseen = hn::IsNaN(y);
    const auto h = all(T{1}) / (all(job.noise) + load(job.v + at));
    store(job.g + at, hn::IfThenZeroElse(unseen, (y - load(job.omega + at)) * h));
    store(job.h + at, hn::IfThenZeroElse(unseen, h));
  }
}

}  // namespace spinodal::amp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
