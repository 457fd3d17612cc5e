#include "learn/adaptive/sizes.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace spinodal::adaptive {
namespace {

constexpr double kStandardErrors = 2;
constexpr int kFruitlessDoublings = 2;

/// A few atoms of a large dictionary may predict nothing, so the doubling goes at least this far.
constexpr Index kFirstToGiveUp = 32;

/// A bisection ends once its bracket is this small a part of the size.
constexpr Index kWithinOneIn = 40;

using Verdicts = std::map<Index, Verdict>;

Verdicts::const_iterator fewest_good(const Verdicts& verdicts) {
  const auto error = [](const auto& size) { return std::isnan(size.second.error) ? kInfinity : size.second.error; };
  const auto best = std::ranges::min_element(verdicts, {}, error);
  return std::find_if(verdicts.begin(), best, [&](const auto& size) {
    return error(size) < kInfinity && !best->second.beats(size.second, kStandardErrors);
  });
}

}  // namespace

Index best_size_of(const std::vector<Index>& sizes, const Judge& judge) {
  if (sizes.size() == 1) return sizes.front();
  Verdicts verdicts;
  for (const Index size : sizes) verdicts[size] = judge(size);
  return fewest_good(verdicts)->first;
}

Index best_size_up_to(Index most, const Judge& judge) {
  Verdicts verdicts;
  for (Index size = 1; !verdicts.contains(most); size = std::min(2 * size, most)) {
    verdicts[size] = judge(size);
    const bool too_early = size < kFirstToGiveUp;
    if (!too_early && std::distance(fewest_good(verdicts), verdicts.cend()) > kFruitlessDoublings) break;
  }
  while (true) {
    const auto good = fewest_good(verdicts);
    if (good == verdicts.begin()) return good->first;
    const Index gap = good->first - std::prev(good)->first;
    if (gap <= std::max<Index>(good->first / kWithinOneIn, 1)) return good->first;
    const Index middle = good->first - gap / 2;
    verdicts[middle] = judge(middle);
  }
}

}  // namespace spinodal::adaptive
