#include "model/law.hpp"

#include <fmt/format.h>

#include "model/key.hpp"
#include "model/laws/binary.hpp"
#include "model/laws/exponential.hpp"
#include "model/laws/gaussian.hpp"
#include "model/laws/laplace.hpp"
#include "numerics/gaussian.hpp"
#include "spinodal/error.hpp"

namespace spinodal {
namespace {

struct Entry {
  const char* name;
  std::shared_ptr<const Law> (*make)(double shift);
};

template <class L>
std::shared_ptr<const Law> make([[maybe_unused]] double shift) {
  if constexpr (std::is_constructible_v<L, double>) {
    return std::make_shared<L>(shift);
  } else {
    return std::make_shared<L>();
  }
}

constexpr Entry kLaws[] = {
    {"gaussian", make<GaussianLaw>},
    {"binary", make<BinaryLaw>},
    {"exponential", make<ExponentialLaw>},
    {"laplace", make<LaplaceLaw>},
};

}  // namespace

Tilted mix(const Tilted& first, double log_first, const Tilted& second, double log_second) {
  const Split split = split_by(log_first + first.log_z, log_second + second.log_z);
  const double gap = first.mean - second.mean;
  return {.mean = split.mean(first.mean, second.mean),
          .variance = split.mean(first.variance, second.variance) + split.first * split.second * gap * gap,
          .log_z = split.log_total,
          .log_fit = log_add(log_first + first.log_fit, log_second + second.log_fit)};
}

std::vector<std::string> law_names() {
  std::vector<std::string> names;
  for (const Entry& entry : kLaws) names.emplace_back(entry.name);
  return names;
}

std::shared_ptr<const Law> make_law(const std::string& name, double shift) {
  for (const Entry& entry : kLaws) {
    if (entry.name == name) return entry.make(shift);
  }
  throw InputError(fmt::format("unknown prior \"{}\"; {}", name, suggest(name, law_names())));
}

}  // namespace spinodal
