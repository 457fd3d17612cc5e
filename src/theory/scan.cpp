#include "theory/scan.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <optional>

#include "model/keys.hpp"
#include "numerics/roots.hpp"
#include "theory/control.hpp"

namespace spinodal {
namespace {

/// Relative width to which the birth of a branch is narrowed. Any jump that is still missed lies within that of it.
constexpr double kNarrowest = 1e-7;

/// The values at which a key is sampled, and the direction in which it makes the problem easier.
struct Axis {
  std::vector<double> values;
  bool up_is_easier = false;

  /// Stand for a branch that is held over the whole range, and for one that is never reached.
  double always() const { return up_is_easier ? 0 : kInfinity; }
  double never() const { return up_is_easier ? kInfinity : 0; }
};

Axis axis_of(const Parameters& parameters, const std::string& name) {
  const Key& key = model_key(name);
  return {curve_depends_on(key, parameters) ? searched_values(key, parameters) : std::vector{1.0},
          key.meaning.up_is_easier(parameters)};
}

enum class Role { spinodal, amp, it, informed, bound };

/// A threshold of the control, at one value of the key.
struct Level {
  Role role;
  double excess;  ///< over the control's value: negative once the threshold is passed

  bool passed() const { return excess < 0; }
};

using Levels = std::vector<Level>;

struct Crossing {
  Role role;
  double value;
  bool improves;  ///< the threshold is passed on its easier side
};

/// Finds where levels change sign along an axis. Their number changes where branches are born.
class Scan {
 public:
  Scan(Axis axis, std::function<Levels(double)> levels) : axis_(std::move(axis)), levels_(std::move(levels)) {
    at(axis_.values.front());
    for (std::size_t i = 1; i < axis_.values.size(); ++i) sample_births(axis_.values[i - 1], axis_.values[i]);
    std::vector<double> values = sampled();
    for (std::size_t i = 2; i < values.size(); ++i) sample_dips(values[i - 2], values[i - 1], values[i]);
    values = sampled();
    for (std::size_t i = 1; i < values.size(); ++i) search(values[i - 1], values[i]);
    std::ranges::sort(crossings_, {}, [&](const Crossing& c) { return axis_.up_is_easier ? c.value : -c.value; });
  }

  /// From the harder end to the easier.
  std::vector<double> crossings(Role role, bool only_improving) const {
    std::vector<double> values;
    for (const Crossing& crossing : crossings_) {
      if (crossing.role == role && (crossing.improves || !only_improving)) values.push_back(crossing.value);
    }
    return values;
  }

  /// Whether some sample has a level of that role which is passed, or one which is not.
  bool has(Role role, bool passed) const {
    return any([&](const Levels& levels) {
      return std::ranges::any_of(levels, [&](const Level& l) { return l.role == role && l.passed() == passed; });
    });
  }

  bool any(const std::function<bool(const Levels&)>& holds) const {
    return std::ranges::any_of(samples_, [&](const auto& sample) { return holds(sample.second); });
  }

  const Axis& axis() const { return axis_; }

 private:
  const Levels& at(double value) {
    const auto found = samples_.find(value);
    return (found != samples_.end() ? found : samples_.emplace(value, levels_(value)).first)->second;
  }

  static bool alike(const Levels& a, const Levels& b) {
    return std::ranges::equal(a, b, {}, &Level::role, &Level::role);
  }

  std::vector<double> sampled() const {
    std::vector<double> values;
    values.reserve(samples_.size());
    for (const auto& sample : samples_) values.push_back(sample.first);
    return values;
  }

  void sample_births(double from, double to) {
    if (alike(at(from), at(to)) || to < from * (1 + kNarrowest)) return;
    const double middle = std::sqrt(from) * std::sqrt(to);
    sample_births(from, middle);
    sample_births(middle, to);
  }

  /// A level that is nearest to 0 at the middle of three samples may cross it twice, so its extreme becomes a sample.
  void sample_dips(double from, double middle, double to) {
    const Levels& here = at(middle);
    if (!alike(at(from), here) || !alike(here, at(to))) return;
    const double stretch = std::log(to / middle) / std::log(middle / from);
    for (std::size_t j = 0; j < here.size(); ++j) {
      const auto nearness = [&](const Levels& levels) {
        return !alike(levels, here) ? -kInfinity : here[j].passed() ? levels[j].excess : -levels[j].excess;
      };
      const double rise = nearness(here) - nearness(at(from));
      const double fall = nearness(here) - nearness(at(to));
      // A concave peak stays under the extension of each chord.
      if (rise <= 0 || fall <= 0 || nearness(here) + std::max(rise * stretch, fall / stretch) < 0) continue;
      const Sample peak = find_maximum([&](double x) { return nearness(levels_(std::exp(x))); }, std::log(from),
                                       {std::log(middle), nearness(here)}, std::log(to));
      at(std::exp(peak.x));
    }
  }

  void search(double from, double to) {
    if (alike(at(from), at(to)) && cross(from, to)) return;
    if (to < from * (1 + kNarrowest)) return;
    const double middle = std::sqrt(from) * std::sqrt(to);
    search(from, middle);
    search(middle, to);
  }

  /// Records the crossings between two samples with the same levels; or none, and false, if those change in between.
  bool cross(double from, double to) {
    const Levels& first = at(from);
    const Levels& last = at(to);
    std::vector<Crossing> found;
    bool steady = true;
    for (std::size_t j = 0; j < first.size() && steady; ++j) {
      if (first[j].passed() == last[j].passed()) continue;
      const auto level = [&](double log_value) {
        const Levels& levels = at(std::clamp(std::exp(log_value), from, to));
        steady = steady && alike(first, levels);
        return steady ? levels[j].excess : 0;
      };
      const double root = find_root(level, {std::log(from), first[j].excess}, {std::log(to), last[j].excess});
      found.push_back({first[j].role, std::clamp(std::exp(root), from, to), last[j].passed() == axis_.up_is_easier});
    }
    if (steady) crossings_.insert(crossings_.end(), found.begin(), found.end());
    return steady;
  }

  Axis axis_;
  std::function<Levels(double)> levels_;
  std::map<double, Levels> samples_;
  std::vector<Crossing> crossings_;
};

/// Without noise: the arrival at exact recovery, then the turning points. Otherwise, for each jump, its arrival and
/// its turning points.
Levels diagram_levels(const Parameters& parameters, bool noiseless) {
  const Diagram diagram = make_diagram(parameters);
  const double control = control_value(parameters);
  Levels levels;
  const auto add = [&](Role role, double threshold) {
    if (!std::isnan(threshold)) levels.push_back({role, excess(threshold, control)});
  };
  const auto add_arrival = [&](const Arrival& arrival) {
    add(Role::amp, arrival.amp);
    add(Role::it, arrival.it);
    add(Role::informed, arrival.informed);
  };
  if (noiseless) add_arrival(diagram.arrival());
  for (const Jump& jump : diagram.jumps()) {
    if (!noiseless) add_arrival(jump.arrival);
    add(Role::spinodal, jump.worse_ends);
    add(Role::spinodal, jump.better_begins);
  }
  return levels;
}

/// For the jumps at which two branches coexist, whether the error of that role is on the better one: true if it is at
/// all of them, and nothing if there is no such jump.
std::optional<bool> on_best_branch(const Levels& levels, Role role) {
  std::optional<bool> best;
  for (std::size_t i = 0; i < levels.size(); ++i) {
    if (levels[i].role != Role::amp || levels[i].passed() || !levels[i + 2].passed()) continue;
    const std::size_t offset = role == Role::amp ? 0 : role == Role::it ? 1 : 2;
    best = best.value_or(true) && levels[i + offset].passed();
  }
  return best;
}

double last_jump(const Scan& scan, Role role, bool noiseless) {
  if (const std::vector<double> values = scan.crossings(role, true); !values.empty()) return values.back();
  if (noiseless) return scan.has(role, true) ? scan.axis().always() : scan.axis().never();
  if (scan.any([&](const Levels& levels) { return on_best_branch(levels, role) == false; })) return scan.axis().never();
  return scan.any([&](const Levels& levels) { return on_best_branch(levels, role) == true; }) ? scan.axis().always()
                                                                                              : kNaN;
}

bool is_noiseless(const Parameters& parameters) {
  return parameters.delta == 0 &&
         std::ranges::all_of(parameters.layers, [](const LayerParameters& layer) { return layer.delta == 0; });
}

double bound_along(const Parameters& parameters, const std::string& key, double (*bound)(const Parameters&)) {
  const double control = control_value(parameters);
  const Scan scan(axis_of(parameters, key), [&](double value) {
    const double threshold = bound(with(parameters, {{key, value}}));
    return std::isnan(threshold) ? Levels{} : Levels{{Role::bound, excess(threshold, control)}};
  });
  if (const std::vector<double> values = scan.crossings(Role::bound, false); !values.empty()) return values.back();
  if (scan.has(Role::bound, true)) return scan.axis().always();
  return scan.has(Role::bound, false) ? scan.axis().never() : kNaN;
}

}  // namespace

Thresholds scan_thresholds(const Parameters& parameters, const std::string& key) {
  const bool noiseless = is_noiseless(parameters);
  const Scan scan(axis_of(parameters, key), [&](double value) {
    return diagram_levels(with(parameters, {{key, value}}), noiseless);
  });
  return {.amp = last_jump(scan, Role::amp, noiseless),
          .it = last_jump(scan, Role::it, noiseless),
          .informed = last_jump(scan, Role::informed, noiseless),
          .detect = bound_along(parameters, key, detection_bound),
          .counting = bound_along(parameters, key, counting_bound),
          .spinodals = scan.crossings(Role::spinodal, false)};
}

}  // namespace spinodal
