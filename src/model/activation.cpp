#include "model/activation.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "model/key.hpp"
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

const Entry& find_activation(const std::string& name) {
  for (const Entry& entry : kActivations) {
    if (entry.name == name) return entry;
  }
  throw InputError(fmt::format("unknown activation \"{}\"; {}", name, suggest(name, activation_names())));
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

Activation::Activation(const std::string& name)
    : name_(name), below_(find_activation(name).below), above_(find_activation(name).above) {}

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
  return flat_at(below_, y) || flat_at(above_, y) || std::isfinite(preimage(below_, -1, y)) ||
         std::isfinite(preimage(above_, 1, y));
}

Evidence Activation::evidence(double y, double omega, double t) const {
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

}  // namespace spinodal
