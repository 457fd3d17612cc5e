#include "spinodal/fit.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <set>
#include <stdexcept>

#include "api/adaptive_fit.hpp"
#include "api/fit_keys.hpp"
#include "api/row_means.hpp"
#include "api/support.hpp"
#include "api/units.hpp"
#include "learn/regression.hpp"
#include "learn/trial.hpp"
#include "model/keys.hpp"
#include "model/model.hpp"
#include "numerics/linalg.hpp"
#include "numerics/products.hpp"
#include "spinodal/error.hpp"

namespace spinodal {
namespace {

/// Unless told otherwise, the algorithm starts from this many non-zero coefficients for each seen entry of a sample
/// (or each atom, if those are fewer), and from this share of the data's power as noise.
constexpr double kActivePerEntry = 0.3;
constexpr double kNoiseShare = 1e-3;

/// The least share that an algorithm is told of.
constexpr double kLeastNoise = 1e-10;

/// With about as many atoms as rows, dense codes explain any data without noise, and EM can drift there. A fit whose
/// noise is under this share of the power, and whose codes fill half of a sample's entries, is suspect. It has drifted
/// if the adaptive algorithm finds so many times more noise.
constexpr double kSuspectNoise = 1e-5;
constexpr double kTimesMoreNoise = 100;

bool may_have_absorbed_noise(const Fit& fit, const Matrix& y) {
  const double active = fit.rho * static_cast<double>(fit.x.size());
  return fit.delta < kSuspectNoise && fit.rho < 1 && 2 * active > static_cast<double>(count_seen(y.values()));
}

/// The numbers of atoms that the options name.
std::vector<Index> sizes_in(const FitOptions& options) {
  if (!options.choose_atoms) return {options.atoms == 0 ? options.start.cols() : options.atoms};
  if (!options.start.empty()) throw InputError("a dictionary to start from leaves no choice of the number of atoms");
  return options.candidates;
}

void check_sizes(const Matrix& y, const Support& support, const FitOptions& options) {
  if (options.threads < 1) throw InputError(fmt::format("threads = {} must be at least 1", options.threads));
  if (support.rows.empty()) {
    throw InputError("every entry of the data is zero or missing (NaN); there is nothing to learn");
  }
  for (const Index atoms : sizes_in(options)) {
    if (atoms < 1) throw InputError(fmt::format("atoms = {} must be at least 1", atoms));
    if (atoms <= std::ssize(support.cols)) continue;
    const char* const layout = options.samples_in_rows ? "row" : "column";
    throw InputError(
        fmt::format("{} atoms are more than the {} samples{}; ask for fewer atoms{}", atoms, support.cols.size(),
                    std::ssize(support.cols) < y.cols() ? " that are not all zero or NaN" : "",
                    y.rows() > y.cols() ? fmt::format(", or transpose the data: a sample is a {}", layout) : ""));
  }
}

void check_start(const Matrix& start, Index rows, Index atoms) {
  if (start.rows() != rows || start.cols() != atoms) {
    throw InputError(fmt::format("the dictionary to start from is {} x {}, and must be {} x {}: an atom is a column",
                                 start.rows(), start.cols(), rows, atoms));
  }
  if (std::ranges::all_of(start.values(), [](double entry) { return std::isfinite(entry); })) return;
  throw InputError("the dictionary to start from has an entry that is missing or infinite");
}

std::string range_of(const Activation& g) {
  if (g.information_dimension() > 0) return "nothing negative";
  if (const auto steps = g.steps(); steps && g.name() != "sign") {
    return fmt::format("only {}", fmt::join(std::set(steps->values.begin(), steps->values.end()), ", "));
  }
  return g.reaches(-1) ? "only -1 and 1; write bits as 2 y - 1" : "only counts: 0, 1, 2 and so on";
}

/// The algorithm and the model that the options ask for, if it is one that sweeps can run too.
class Fitter {
 public:
  Fitter(const FitOptions& options, const std::string& algorithm) : options_(options) {
    const Method& method = find_method(algorithm);
    const auto is_setting = [&](std::string_view name) {
      return std::ranges::count(method.keys, name, &Key::name) > 0;
    };
    Assignments settings;
    if (is_setting("learn")) settings["learn"] = 1.0;
    for (const auto& [name, value] : options.keys) {
      (is_setting(name) ? settings : given_)[name] = value;
      if (!is_setting(name) && !in_data_units(name)) set(model_, name, value);
    }
    algorithm_ = configure(method, settings);
    if (model_.outliers == "rows")
      throw InputError(R"(the data do not say which rows are noisy; use outliers = "entries")");
    activation_ = activation_of(stand_in());
  }

  bool is_linear() const { return activation_.linear(); }
  bool keeps_scale() const { return activation_.information_dimension() > 0; }
  bool expects_means() const { return !is_linear() || Model(stand_in()).x_prior.mean() != 0; }

  /// The noise comes before the activation, so nothing explains an entry outside its range.
  void check_range(const Matrix& y) const {
    const auto found = std::ranges::find_if(
        y.values(), [&](double entry) { return !std::isnan(entry) && !activation_.reaches(entry); });
    if (found == y.values().end()) return;
    const Index at = found - y.values().begin();
    throw InputError(fmt::format("the data are {} at row {}, column {} (counted from 0), and activation = {} gives {}",
                                 *found, at % y.rows(), at / y.rows(), model_.activation, range_of(activation_)));
  }

  /// `unit` is the user's value of an entry that is 1 in y.
  Fit operator()(const Matrix& y, double unit) {
    const Factorizer factor = [&](const Matrix& part, Index atoms) { return without_means(part, atoms, unit); };
    const auto run = [&] {
      return expects_means() ? factor(y, options_.atoms) : factor_with_means(y, options_.atoms, factor);
    };
    const auto survey = [&] {
      return adaptive_fit(y, {.atoms = options_.atoms, .seed = options_.seed, .threads = options_.threads});
    };
    if (is_linear() && !learns() && !given_.contains("delta")) noise_ = std::max(survey().delta, kLeastNoise);
    Fit fit = run();
    if (!is_linear() || !learns() || !may_have_absorbed_noise(fit, y)) return fit;
    const Fit found = survey();
    if (found.delta < kTimesMoreNoise * fit.delta) return fit;
    noise_ = found.delta;
    given_.erase("delta");
    given_["rho"] = model_.rho = found.rho;
    algorithm_.settings["learn"] = 0.0;
    return run();
  }

 private:
  bool learns() const { return algorithm_.settings.contains("learn") && algorithm_.settings.at("learn") != Value(0.0); }

  Fit without_means(const Matrix& y, Index atoms, double unit) const {
    Observation seen{.model = model_for(y, atoms), .atoms = atoms, .y = y};
    const double power = second_moments(seen.model).z;
    const double scale = keeps_scale() ? root_mean_square(y) / std::sqrt(power) : 1;
    divide(seen.y, scale);
    const auto in_model_units = [&](const char* noise) {
      return std::get<double>(given_.at(noise)) / (unit * scale) / (unit * scale);
    };
    seen.model.delta = noise_ ? *noise_ / scale / scale : kNoiseShare * power;
    if (given_.contains("delta")) seen.model.delta = in_model_units("delta");
    seen.model.outlier_delta = given_.contains("outlier_delta") ? in_model_units("outlier_delta") : power;

    Learned learned = run_algorithm(seen, algorithm_, options_.seed, {.threads = options_.threads});
    if (learned.outcome == Outcome::diverged) {
      throw std::runtime_error(
          fmt::format("{} diverged on these data; try another seed or algorithm", algorithm_.method.name));
    }
    if (learned.estimate.f.empty() || learned.estimate.x.empty()) {
      throw InputError(
          fmt::format("{} estimates the product alone, not F and X; choose another algorithm", algorithm_.method.name));
    }
    const Parameters believed = with(seen.model, learned.learned);
    return scaled({.f = std::move(learned.estimate.f),
                   .x = std::move(learned.estimate.x),
                   .rho = believed.rho,
                   .delta = believed.delta,
                   .iterations = learned.iterations,
                   .converged = learned.outcome == Outcome::converged},
                  scale);
  }

  Parameters stand_in() const { return model_for(Matrix(1, 1), 1); }

  /// With the sizes that the data have, and without noise.
  Parameters model_for(const Matrix& y, Index atoms) const {
    Parameters model = realised(model_, {.n = y.rows(), .r = atoms, .p = y.cols()});
    model.observed = static_cast<double>(count_seen(y.values())) / static_cast<double>(y.size());
    model.delta = 0;
    if (!given_.contains("rho")) model.rho = kActivePerEntry * std::min(1.0, model.alpha * model.observed);
    return validated(model);
  }

  const FitOptions& options_;
  Assignments given_;
  Algorithm algorithm_;
  Parameters model_;
  Activation activation_{"linear"};
  std::optional<double> noise_;  ///< as the adaptive algorithm finds it
};

}  // namespace

Fit fit(const Matrix& y, const FitOptions& options) {
  const std::string algorithm = algorithm_for(options);
  std::optional<Fitter> fitter;
  if (algorithm != kAdaptive) fitter.emplace(options, algorithm);
  check_entries(y);
  const Matrix turned = options.samples_in_rows ? transposed(y) : Matrix();
  const Matrix& whole = options.samples_in_rows ? turned : y;
  const auto intercept = options.keys.find("intercept");
  const Support support = support_of(whole, intercept != options.keys.end() && intercept->second != Value(0.0));
  check_sizes(whole, support, options);
  if (fitter) fitter->check_range(y);

  FitOptions on_support = options;
  if (!options.start.empty()) {
    check_start(options.start, whole.rows(), sizes_in(options).front());
    on_support.start = restricted(options.start, {support.rows, all_of(options.start.cols())});
    divide(on_support.start, std::max(root_mean_square(options.start), std::numeric_limits<double>::min()));
  }
  const BlasThreads threads(options.threads);
  Matrix data = restricted(whole, support);
  const double unit = !fitter || fitter->keeps_scale() ? root_mean_square(data) : 1;
  divide(data, unit);

  Fit result = fitter ? (*fitter)(data, unit) : adaptive_fit(data, on_support);
  result.algorithm = algorithm;
  if (!fitter || fitter->is_linear()) result.residual = misfit(data, result);
  result = scaled(extended(std::move(result), support, whole), unit);
  if (options.samples_in_rows) result.z_error = transposed(result.z_error);
  return result;
}

}  // namespace spinodal
