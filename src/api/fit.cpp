#include "spinodal/fit.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <stdexcept>

#include "api/fit_keys.hpp"
#include "api/row_means.hpp"
#include "learn/regression.hpp"
#include "learn/trial.hpp"
#include "model/definitions.hpp"
#include "model/keys.hpp"
#include "model/model.hpp"
#include "numerics/products.hpp"
#include "numerics/vectors.hpp"
#include "spinodal/error.hpp"

namespace spinodal {
namespace {

/// Unless told otherwise, the algorithm starts from this many non-zero coefficients for each seen entry of a sample
/// (or each atom, if those are fewer), and from this share of the data's power as noise.
constexpr double kActivePerEntry = 0.3;
constexpr double kNoiseShare = 1e-3;

/// Over the entries that are not NaN, and without overflow.
double root_mean_square(const Matrix& y) {
  double largest = 0;
  for (const double entry : y.values()) largest = std::fmax(largest, std::abs(entry));
  double sum = 0;
  for (const double entry : y.values()) sum += std::isnan(entry) ? 0 : std::pow(entry / largest, 2);
  return largest * std::sqrt(sum / static_cast<double>(count_seen(y.values())));
}

void divide(Matrix& m, double divisor) {
  for (double& entry : m.values()) entry /= divisor;
}

/// The rows and columns that say something: those with an entry that is neither NaN nor 0.
struct Support {
  std::vector<Index> rows;
  std::vector<Index> cols;
};

Support support_of(const Matrix& y) {
  Support support;
  std::vector<bool> row_is_used(y.rows());
  for (Index j = 0; j < y.cols(); ++j) {
    for (Index i = 0; i < y.rows(); ++i) {
      if (std::isinf(y(i, j))) {
        throw InputError(fmt::format(
            "the data are infinite at row {}, column {} (counted from 0); mark a missing entry with NaN", i, j));
      }
      if (!(std::abs(y(i, j)) > 0)) continue;
      row_is_used[i] = true;
      if (support.cols.empty() || support.cols.back() != j) support.cols.push_back(j);
    }
  }
  for (Index i = 0; i < y.rows(); ++i) {
    if (row_is_used[i]) support.rows.push_back(i);
  }
  return support;
}

void check_sizes(const Matrix& y, const Support& support, const FitOptions& options) {
  if (options.atoms < 1) throw InputError(fmt::format("atoms = {} must be at least 1", options.atoms));
  if (options.threads < 1) throw InputError(fmt::format("threads = {} must be at least 1", options.threads));
  if (y.empty()) throw InputError(fmt::format("the data are empty ({} x {})", y.rows(), y.cols()));
  if (support.cols.empty())
    throw InputError("every entry of the data is zero or missing (NaN); there is nothing to learn");
  if (options.atoms <= std::ssize(support.cols)) return;
  throw InputError(fmt::format("{} atoms are more than the {} samples{}; ask for fewer atoms{}", options.atoms,
                               support.cols.size(),
                               std::ssize(support.cols) < y.cols() ? " that are not all zero or NaN" : "",
                               y.rows() > y.cols() ? ", or transpose the data: a sample is a column" : ""));
}

Matrix restricted(const Matrix& y, const Support& support) {
  Matrix part(std::ssize(support.rows), std::ssize(support.cols));
  for (Index j = 0; j < part.cols(); ++j) {
    for (Index i = 0; i < part.rows(); ++i) part(i, j) = y(support.rows[i], support.cols[j]);
  }
  return part;
}

/// The factors of the whole matrix, with zeros outside the support.
Fit extended(const Fit& part, const Support& support, const Matrix& y) {
  Fit fit = part;
  const Index atoms = part.f.cols();
  fit.f = Matrix(y.rows(), atoms);
  fit.x = Matrix(atoms, y.cols());
  for (Index k = 0; k < atoms; ++k) {
    for (Index i = 0; i < part.f.rows(); ++i) fit.f(support.rows[i], k) = part.f(i, k);
  }
  for (Index j = 0; j < part.x.cols(); ++j) std::ranges::copy(part.x.col(j), fit.x.col(support.cols[j]).begin());
  if (fit.x_offset.empty()) fit.x_offset = Matrix(atoms, 1);
  return fit;
}

/// The factors of `scale` times the data.
Fit scaled(Fit fit, double scale) {
  rescale(scale, fit.x.values());
  rescale(scale, fit.x_offset.values());
  fit.delta = fit.delta * scale * scale;
  return fit;
}

bool in_data_units(std::string_view key) { return key == "delta" || key == "outlier_delta"; }

std::string range_of(const Activation& g) {
  if (g.information_dimension() > 0) return "nothing negative";
  if (const auto steps = g.steps(); steps && g.name() != "sign") {
    return fmt::format("only {}", fmt::join(std::set(steps->values.begin(), steps->values.end()), ", "));
  }
  return g.reaches(-1) ? "only -1 and 1; write bits as 2 y - 1" : "only counts: 0, 1, 2 and so on";
}

/// The algorithm and the model that the options ask for, on data of any scale whose rows have no means.
class Fitter {
 public:
  explicit Fitter(const FitOptions& options) : options_(options) {
    const Method& method = find_method(options.algorithm);
    const auto is_setting = [&](std::string_view name) {
      return std::ranges::count(method.keys, name, &Key::name) > 0;
    };
    Assignments settings;
    if (is_setting("learn")) settings["learn"] = 1.0;
    for (const auto& [name, value] : options.keys) {
      check(fit_key(method, name), value);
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
  Fit operator()(const Matrix& y, Index atoms, double unit) const {
    Observation seen{.model = model_for(y, atoms), .atoms = atoms, .y = y};
    const double power = second_moments(seen.model).z;
    const double scale = keeps_scale() ? root_mean_square(y) / std::sqrt(power) : 1;
    divide(seen.y, scale);
    const auto in_model_units = [&](const char* noise) {
      return std::get<double>(given_.at(noise)) / (unit * scale) / (unit * scale);
    };
    seen.model.delta = given_.contains("delta") ? in_model_units("delta") : kNoiseShare * power;
    seen.model.outlier_delta = given_.contains("outlier_delta") ? in_model_units("outlier_delta") : power;

    Learned learned = run_algorithm(seen, algorithm_, options_.seed, {.threads = options_.threads});
    if (learned.outcome == Outcome::diverged) {
      throw std::runtime_error(
          fmt::format("{} diverged on these data; try another seed or algorithm", options_.algorithm));
    }
    if (learned.estimate.f.empty() || learned.estimate.x.empty()) {
      throw InputError(
          fmt::format("{} estimates the product alone, not F and X; choose another algorithm", options_.algorithm));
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

 private:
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
};

}  // namespace

Key fit_key(const Method& method, std::string_view name) {
  std::vector<Key> keys = model_keys();
  keys.insert(keys.end(), method.keys.begin(), method.keys.end());
  Key key = name.starts_with("layer") || names_a_definition(name)
                ? model_key(name)
                : find_key(keys, name, fmt::format("[model] and the settings of {}", method.name));
  if (key.name == "eta" || key.hidden_layer > 0) {
    throw InputError(fmt::format("fit learns one layer, with no copy of F; remove {}", name));
  }
  if (key.meaning.size || key.name == "observed") {
    throw InputError(fmt::format("{} follows from the data and the number of atoms; remove it", name));
  }
  if (in_data_units(name)) key.range = kNonNegative;
  return key;
}

Fit fit(const Matrix& y, const FitOptions& options) {
  const Fitter fitter(options);
  const Support support = support_of(y);
  check_sizes(y, support, options);
  fitter.check_range(y);
  const BlasThreads threads(options.threads);
  Matrix data = restricted(y, support);
  const double unit = fitter.keeps_scale() ? root_mean_square(data) : 1;
  divide(data, unit);

  const Factorizer factor = [&](const Matrix& part, Index atoms) { return fitter(part, atoms, unit); };
  Fit result = fitter.expects_means() ? factor(data, options.atoms) : factor_with_means(data, options.atoms, factor);
  if (fitter.is_linear()) result.residual = misfit(data, result);
  return scaled(extended(result, support, y), unit);
}

}  // namespace spinodal
