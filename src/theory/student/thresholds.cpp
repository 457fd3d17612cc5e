#include "theory/student/thresholds.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <stdexcept>

#include "model/keys.hpp"
#include "model/model.hpp"
#include "numerics/roots.hpp"
#include "theory/student/evolution.hpp"
#include "theory/student/l1.hpp"
#include "theory/student/prediction.hpp"

namespace spinodal {
namespace {

/// A jump is located to this, in the logarithm of the position. The log of the error must still change by kLeastJump
/// there.
constexpr double kJumpWidth = 2e-9;
constexpr double kLeastJump = 3e-3;

/// Two halvings leave a quarter of a smooth change, and over 0.4 of one near a jump.
constexpr double kSmoothShare = 0.33;

/// The end of the fixed points is approached by this many halvings, in case a threshold lies before it.
constexpr int kEdgeHalvings = 7;

struct Stop : std::exception {};

/// The student at one place. If it has no fixed point, its numbers are NaN.
struct Probe {
  double t;             ///< the logarithm of the position
  double level = kNaN;  ///< the logarithm of the error of X
  double replicon = kNaN;
  double entropy = kNaN;  ///< only of a discrete student

  bool there() const { return !std::isnan(level); }
};

class Scan {
 public:
  Scan(const Path& path, std::stop_token stop) : path_(path), stop_(std::move(stop)) {
    const auto parisi = [&](double position) { return path.at(position).student["parisi"]; };
    breaking_ = parisi(path.positions.front()) != parisi(path.positions.back());
    for (const double position : path.positions) probes_.push_back(probe(std::log(position)));
  }

  StudentThresholds thresholds() {
    StudentThresholds found;
    approach_edges();
    const std::optional<std::vector<double>> by_hand = l1_thresholds();
    found.jumps = by_hand ? *by_hand : jumps();
    found.rsb = crossings([](const Probe& at) { return excess(at.replicon, 1); }, kRepliconRounding);
    found.zero_entropy = crossings([](const Probe& at) { return at.entropy; }, student::kEntropyRounding);
    if (std::ranges::none_of(probes_, &Probe::there)) found.failure = failure_;
    return found;
  }

 private:
  /// A convex student without noise is marginal wherever it errs.
  static constexpr double kRepliconRounding = 1e-6;

  double value(double t) const { return path_.value(std::exp(t)); }

  Parameters model(double t) const {
    Parameters parameters = path_.at(std::clamp(std::exp(t), path_.positions.front(), path_.positions.back()));
    if (!breaking_) parameters.student.erase("parisi");
    return parameters;
  }

  Probe probe(double t) {
    if (stop_.stop_requested()) throw Stop();
    const Parameters parameters = model(t);
    const Student student(parameters);
    try {
      const StudentState state = student_state(parameters, std::isinf(student.beta) && std::isinf(student.eta));
      const double error = std::isinf(student.eta) ? state.rescaled.x : state.errors.x;
      return {t, std::log(error / x_prior_of(parameters).second_moment() + student::kExactError), state.replicon,
              student.x.discrete() ? state.entropy : kNaN};
    } catch (const std::runtime_error& error) {
      failure_ = error.what();
      return {t};
    }
  }

  void keep(std::vector<Probe> more) {
    probes_.insert(probes_.end(), more.begin(), more.end());
    std::ranges::sort(probes_, {}, &Probe::t);
  }

  void approach_edges() {
    std::vector<Probe> more;
    for (std::size_t i = 1; i < probes_.size(); ++i) {
      Probe inside = probes_[i - 1];
      Probe outside = probes_[i];
      if (inside.there() == outside.there()) continue;
      if (outside.there()) std::swap(inside, outside);
      for (int k = 0; k < kEdgeHalvings; ++k) {
        const Probe middle = probe((inside.t + outside.t) / 2);
        (middle.there() ? inside : outside) = middle;
        if (middle.there()) more.push_back(middle);
      }
    }
    keep(more);
  }

  std::optional<std::vector<double>> l1_thresholds() const {
    const auto margin = [&](double t) { return l1_margin(model(t)).value_or(kNaN); };
    std::vector<double> found;
    Sample before{0, kNaN};
    for (const Probe& at : probes_) {
      const Sample next{at.t, margin(at.t)};
      if (std::isnan(next.y)) return std::nullopt;
      if (!std::isnan(before.y) && (before.y > 0) != (next.y > 0))
        found.push_back(value(find_root(margin, before, next)));
      before = next;
    }
    return found;
  }

  /// Halves toward the larger change, until that is seen to be smooth. Returns the two sides of a jump.
  std::optional<std::pair<Probe, Probe>> narrow(Probe low, Probe high) {
    const auto change = [](const Probe& a, const Probe& b) { return std::abs(b.level - a.level); };
    std::array<double, 2> earlier{0, change(low, high)};
    while (high.t - low.t > kJumpWidth) {
      const Probe middle = probe((low.t + high.t) / 2);
      if (!middle.there()) return std::nullopt;
      (change(low, middle) > change(middle, high) ? high : low) = middle;
      if (change(low, high) < std::max(kLeastJump, kSmoothShare * earlier[0])) return std::nullopt;
      earlier = {earlier[1], change(low, high)};
    }
    return std::pair(low, high);
  }

  /// Looks wherever the error changes faster than it does on average in the two intervals beside.
  std::vector<double> jumps() {
    const auto slope = [&](std::size_t i) {
      if (i == 0 || i == probes_.size() || !probes_[i - 1].there() || !probes_[i].there()) return kNaN;
      return std::abs(probes_[i].level - probes_[i - 1].level) / (probes_[i].t - probes_[i - 1].t);
    };
    std::vector<double> found;
    std::vector<Probe> sides;
    for (std::size_t i = 1; i < probes_.size(); ++i) {
      const double beside = (std::fmax(slope(i - 1), 0) + std::fmax(slope(i + 1), 0)) / 2;
      if (!((slope(i) - beside) * (probes_[i].t - probes_[i - 1].t) > kLeastJump)) continue;
      if (const auto jump = narrow(probes_[i - 1], probes_[i])) {
        found.push_back(value((jump->first.t + jump->second.t) / 2));
        sides.insert(sides.end(), {jump->first, jump->second});
      }
    }
    keep(sides);
    return found;
  }

  /// Where a measure goes from clearly one sign to clearly the other.
  template <class Measure>
  std::vector<double> crossings(const Measure& measure, double rounding) {
    std::vector<double> found;
    std::optional<Sample> before;
    for (const Probe& at : probes_) {
      const Sample next{at.t, measure(at)};
      if (std::isnan(next.y)) before.reset();
      if (!(std::abs(next.y) > rounding)) continue;
      if (before && (before->y > 0) != (next.y > 0)) {
        const bool at_jump = next.x - before->x <= kJumpWidth;
        found.push_back(value(at_jump ? (next.x + before->x) / 2
                                      : find_root([&](double t) { return measure(probe(t)); }, *before, next)));
      }
      before = next;
    }
    return found;
  }

  const Path& path_;
  bool breaking_ = false;
  std::stop_token stop_;
  std::vector<Probe> probes_;
  std::string failure_;
};

}  // namespace

StudentThresholds student_thresholds(const Path& path, const std::stop_token& stop) {
  try {
    return path.positions.empty() ? StudentThresholds{} : Scan(path, stop).thresholds();
  } catch (const Stop&) {
    return {.failure = "stopped"};
  } catch (const std::runtime_error& error) {
    return {.failure = error.what()};
  }
}

StudentThresholds student_thresholds(const Parameters& parameters, const std::string& along,
                                     const std::stop_token& stop) {
  const Key& key = model_key(along);
  if (key.name == "pi" && get(parameters, "student_eta") == Value(0.0)) return {};
  const auto at = [&](double value) { return with(parameters, {{key.name, value}}); };
  return student_thresholds({.at = at, .positions = searched_values(key, parameters)}, stop);
}

}  // namespace spinodal
