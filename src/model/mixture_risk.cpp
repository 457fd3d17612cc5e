// y = sqrt(s) x + N(0, 1) is a mixture of bells, which at a large s are far narrower than their distances. So the line
// is cut into a cell around each mean, and y is measured from there.

#include "model/mixture_risk.hpp"

#include <algorithm>
#include <cmath>

#include "numerics/gaussian.hpp"
#include "spinodal/parameters.hpp"

namespace spinodal {
namespace {

// Distances are in standard deviations of the noise.

constexpr double kReach = 40;      ///< of a bell, in its own widths
constexpr double kLeastCell = 4;   ///< nearer means share a cell
constexpr double kFarApart = 100;  ///< past this, two point masses are never confused

/// Below this s times the variance, and within this distance of its mean, y moves the posterior mean so little that the
/// plain sum over the parts would cancel.
constexpr double kWeakSignal = 1e-2;
constexpr double kBulk = 9;

/// A part this far below the likeliest one, in log weight, has underflowed.
constexpr double kUnderflow = 700;

/// The information is good to about 1e-16 absolute, so no more than 1e-15 is asked for.
constexpr Integrands kLeastSize{0, 0, 1e-6};

double mean_of(const std::vector<Part>& parts) {
  double mean = 0;
  for (const Part& part : parts) mean += part.weight * part.mean;
  return mean;
}

class Bells {
 public:
  Bells(const std::vector<Part>& parts, double s)
      : root_(std::sqrt(s)), mean_(mean_of(parts)), weak_(s * variance_of(parts) < kWeakSignal) {
    for (const Part& part : parts) {
      bells_.push_back({part, 1 / (1 + s * part.variance), std::log(part.weight), std::log1p(s * part.variance) / 2});
    }
    std::ranges::sort(bells_, {}, [](const Bell& bell) { return bell.part.mean; });
  }

  /// The means that get a cell, ascending, between two infinities.
  std::vector<double> origins() const {
    std::vector<double> means{-kInfinity};
    for (const Bell& bell : bells_) {
      if (root_ * (bell.part.mean - means.back()) > kLeastCell) means.push_back(bell.part.mean);
    }
    means.push_back(kInfinity);
    return means;
  }

  /// The cell of `origin`, halfway to its neighbours, which may be infinite.
  Panels cell(double before, double origin, double after) const {
    double low = 0;
    double high = 0;
    for (const Bell& bell : bells_) {
      low = std::min(low, root_ * (bell.part.mean - origin) - kReach * bell.width());
      high = std::max(high, root_ * (bell.part.mean - origin) + kReach * bell.width());
    }
    Panels panels(std::max(low, root_ * (before - origin) / 2), std::min(high, root_ * (after - origin) / 2));
    for (std::size_t k = 0; k < bells_.size(); ++k) {
      const double centre = root_ * (bells_[k].part.mean - origin);
      panels.sparingly_around(centre, bells_[k].width());
      // Point masses are confused halfway between them.
      const double gap = k > 0 ? root_ * (bells_[k].part.mean - bells_[k - 1].part.mean) : 0;
      if (gap > kLeastCell && gap < kFarApart) panels.sparingly_around(centre - gap / 2, 2 / gap);
    }
    return panels;
  }

  /// The three integrands at y = sqrt(s) origin + offset.
  Integrands at(double origin, double offset) {
    const Bell* top = &bells_.front();
    for (Bell& bell : bells_) {
      bell.miss = offset - root_ * (bell.part.mean - origin);
      bell.log_posterior = bell.log_weight - bell.log_width - bell.shrink * bell.miss * bell.miss / 2;
      if (bell.log_posterior > top->log_posterior) top = &bell;
    }
    if (top->log_posterior < -kUnderflow) return {};
    const auto mean_in = [&](const Bell& bell) {
      return bell.shrink * (bell.part.mean - origin + root_ * bell.part.variance * offset);
    };
    double total = 0;
    double first = 0;  // moments about the mean in the likeliest part
    double second = 0;
    double surprise = 0;
    for (const Bell& bell : bells_) {
      const double log_odds = bell.log_posterior - top->log_posterior;
      if (log_odds < -kUnderflow) continue;
      const double odds = &bell == top ? 1 : std::exp(log_odds);
      // In wide bells the means are all but y / sqrt(s), so they are measured from there.
      const double gap = top->shrink < 0.5 ? (top->shrink * top->miss - bell.shrink * bell.miss) / root_
                                           : mean_in(bell) - mean_in(*top);
      total += odds;
      first += odds * gap;
      second += odds * (bell.shrink * bell.part.variance + gap * gap);
      surprise += odds * (log_odds - bell.log_weight + bell.log_width);
    }
    const double shift = first / total;
    const double centred = offset + root_ * (origin - mean_);
    const double moved =
        weak_ && std::abs(centred) < kBulk ? weak_shift(centred) : origin - mean_ + mean_in(*top) + shift;
    // I(x; y) = I(part; y) + I(x; y | part)
    return scaled({second / total - shift * shift, moved * moved, surprise / total - std::log(total)},
                  total * std::exp(top->log_posterior - kLogSqrtTwoPi));
  }

 private:
  struct Bell {
    Part part;
    double shrink;  ///< 1 / (1 + s variance)
    double log_weight;
    double log_width;
    double miss = 0;           ///< the last y less the bell's centre
    double log_posterior = 0;  ///< there, up to a constant

    double width() const { return 1 / std::sqrt(shrink); }
  };

  /// The posterior mean less the prior's, from how far each part's likelihood differs from that of noise alone.
  double weak_shift(double y) const {
    double total = 0;
    double shift = 0;
    for (const Bell& bell : bells_) {
      const double mean = bell.part.mean - mean_;
      const double pull = root_ * bell.part.variance;
      const double rise =
          std::expm1(bell.shrink * root_ * (pull * y * y + mean * (2 * y - root_ * mean)) / 2 - bell.log_width);
      total += bell.part.weight * (1 + rise);
      shift += bell.part.weight * (mean * rise + (1 + rise) * bell.shrink * pull * (y - root_ * mean));
    }
    return shift / total;
  }

  double root_;
  double mean_;
  bool weak_;
  std::vector<Bell> bells_;  ///< by ascending mean
};

}  // namespace

double variance_of(const std::vector<Part>& parts) {
  const double mean = mean_of(parts);
  double variance = 0;
  for (const Part& part : parts) variance += part.weight * (part.variance + (part.mean - mean) * (part.mean - mean));
  return variance;
}

double third_moment_of(const std::vector<Part>& parts) {
  double moment = 0;
  for (const Part& part : parts) moment += part.weight * part.mean * (part.mean * part.mean + 3 * part.variance);
  return moment;
}

Integrands mixture_averages(const std::vector<Part>& parts, double s) {
  Bells bells(parts, s);
  const std::vector<double> origins = bells.origins();
  Integrands sum{};
  for (std::size_t k = 1; k + 1 < origins.size(); ++k) {
    const auto at = [&](double offset) { return bells.at(origins[k], offset); };
    bells.cell(origins[k - 1], origins[k], origins[k + 1]).add_to(sum, at, kLeastSize);
  }
  return sum;
}

}  // namespace spinodal
