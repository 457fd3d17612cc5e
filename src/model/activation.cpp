#include "model/activation.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "model/key.hpp"
#include "model/outputs/output.hpp"
#include "numerics/gaussian.hpp"
#include "spinodal/error.hpp"

namespace spinodal {
namespace {

struct Entry {
  const char* name;
  Piece below;
  Piece above;
};

constexpr Entry kActivations[] = {
    {"linear", {0, 1}, {0, 1}},
    {"sign", {-1, 0}, {1, 0}},
    {"relu", {0, 0}, {0, 1}},
    {"abs", {0, -1}, {0, 1}},
};

struct Kind {
  const char* name;
  std::shared_ptr<const DiscreteOutput> (*make)(const ActivationParameters&);
  bool built_in;  ///< the kind is also a name, for gain 1 and bias 0
};

constexpr Kind kKinds[] = {
    {"steps", make_steps, false},
    {"logistic", make_logistic, true},
    {"poisson", make_poisson, true},
};

std::string name_of(const ActivationParameters& definition) {
  if (definition == ActivationParameters{definition.kind}) return definition.kind;
  return fmt::format("{}({:.16e})({:.16e})({:.16e} {:.16e})", definition.kind, fmt::join(definition.edges, " "),
                     fmt::join(definition.values, " "), definition.gain, definition.bias);
}

bool flat_at(const Piece& piece, double y) { return piece.slope == 0 && piece.level == y; }

/// The u on that side of 0 that the piece sends to y, or NaN.
double preimage(const Piece& piece, double side, double y) {
  if (piece.slope == 0) return kNaN;
  const double u = (y - piece.level) / piece.slope;
  return side * u >= 0 ? u : kNaN;
}

Evidence half_line(double side, double omega, double t) {
  const double root = std::sqrt(t);
  const PositivePart part = positive_part(side * omega / root);
  return {part.log_mass, side * part.shift / root, part.shift * part.mean / t, t * part.variance};
}

Evidence one_point(double u, double omega, double t) { return {log_normal(u - omega, t), (u - omega) / t, 1 / t, 0}; }

Evidence two_points(double low, double high, double omega, double t) {
  const double half = (high - low) / 2;
  const double middle = (high + low) / 2;
  const double field = half * (omega - middle) / t;
  const double odds = std::exp(-2 * std::abs(field));  // of the farther point
  const double variance = 4 * half * half * odds / ((1 + odds) * (1 + odds));
  return {.log_z = log_normal((field > 0 ? high : low) - omega, t) + std::log1p(odds),
          .g = (middle + half * std::tanh(field) - omega) / t,
          .h = (1 - variance / t) / t,
          .variance = variance};
}

}  // namespace

Activation::Activation(const std::string& name) : name_(name) {
  if (const auto* entry = std::ranges::find(kActivations, name, &Entry::name); entry != std::end(kActivations)) {
    below_ = entry->below;
    above_ = entry->above;
    return;
  }
  const auto* kind = std::ranges::find(kKinds, name, &Kind::name);
  if (kind == std::end(kKinds) || !kind->built_in) {
    throw InputError(fmt::format("unknown activation \"{}\"; {}", name, suggest(name, output_activation_names())));
  }
  discrete_ = kind->make({name});
}

Activation::Activation(const ActivationParameters& definition) {
  const auto* kind = std::ranges::find(kKinds, definition.kind, &Kind::name);
  if (kind == std::end(kKinds)) throw InputError(fmt::format("unknown kind of activation \"{}\"", definition.kind));
  discrete_ = kind->make(definition);
  name_ = name_of(discrete_->definition());
  if (const Activation sign("sign"); discrete_->definition() == sign.steps()) *this = sign;
}

std::optional<ActivationParameters> Activation::steps() const {
  if (random() || information_dimension() > 0) return std::nullopt;
  return discrete_ ? discrete_->definition()
                   : ActivationParameters{.edges = {0}, .values = {below_.level, above_.level}};
}

bool Activation::even() const {
  return discrete_ ? discrete_->even() : below_.slope == -above_.slope && below_.level == above_.level;
}

bool Activation::random() const { return blur(0) > 0; }

double Activation::jumps(double t) const {
  const auto definition = steps();
  if (!definition) return kInfinity;
  double count = 0;
  for (const double edge : definition->edges) count += std::exp(-edge * edge / (2 * t));
  return count;
}

double Activation::blur(double t) const { return discrete_ ? 1 / discrete_->most_information(t) : 0; }

Activation Activation::for_input_times(double factor) const {
  return discrete_ ? Activation(spinodal::for_input_times(discrete_->definition(), factor)) : *this;
}

double Activation::draw(double u, double chance) const { return discrete_->draw(u, chance); }

double Activation::second_moment(double t) const {
  const auto of = [t](const Piece& piece) { return piece.level * piece.level + piece.slope * piece.slope * t; };
  return (of(below_) + of(above_)) / 2;
}

Kernel Activation::kernel(double q, double t) const {
  const double across = std::sqrt(t * (t + 2 * q));
  const double angle = std::atan2(q, across);
  if (information_dimension() == 0) return {2 / std::numbers::pi * angle, 2 / std::numbers::pi / across};
  const double odd = std::pow((above_.slope + below_.slope) / 2, 2);
  const double even = std::pow((above_.slope - below_.slope) / 2, 2) * 2 / std::numbers::pi;
  return {odd * q + even * (across + q * angle), odd + even * angle};
}

bool Activation::reaches(double y) const {
  if (discrete_) return discrete_->reaches(y);
  return flat_at(below_, y) || flat_at(above_, y) || std::isfinite(preimage(below_, -1, y)) ||
         std::isfinite(preimage(above_, 1, y));
}

Evidence Activation::evidence(double y, double omega, double t) const {
  if (discrete_) return discrete_->reaches(y) ? discrete_->evidence(y, omega, t) : Evidence{kNaN, kNaN, kNaN, kNaN};
  if (linear()) return one_point(y, omega, t);
  if (flat_at(below_, y)) return half_line(-1, omega, t);
  if (flat_at(above_, y)) return half_line(1, omega, t);
  const double low = preimage(below_, -1, y);
  const double high = preimage(above_, 1, y);
  if (std::isnan(low) || std::isnan(high)) return one_point(std::isnan(low) ? high : low, omega, t);
  return two_points(low, high, omega, t);
}

std::vector<std::string> activation_names() {
  std::vector<std::string> names;
  for (const Entry& entry : kActivations) names.emplace_back(entry.name);
  return names;
}

std::vector<std::string> output_activation_names() {
  std::vector<std::string> names = activation_names();
  for (const Kind& kind : kKinds) {
    if (kind.built_in) names.emplace_back(kind.name);
  }
  return names;
}

std::vector<std::string> activation_kinds() {
  std::vector<std::string> names;
  for (const Kind& kind : kKinds) names.emplace_back(kind.name);
  return names;
}

ActivationParameters for_input_times(ActivationParameters definition, double factor) {
  if (definition.edges.empty()) definition.gain /= factor;
  for (double& edge : definition.edges) edge *= factor;
  return definition;
}

}  // namespace spinodal
