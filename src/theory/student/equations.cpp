#include "theory/student/equations.hpp"

#include <algorithm>
#include <cmath>

#include "model/model.hpp"

namespace spinodal::student {
namespace {

/// The overlap of a blind start and the error of an informed one, as a share of the second moment.
constexpr double kNudge = 1e-6;

constexpr double kLeastResponse = 1e-14;  ///< as a share of the power of Z
constexpr double kLeastDensity = 1e-12;
constexpr double kNegativeComplexity = 1e-7;  ///< beyond rounding: there are no such states

/// What factor `other` and the output add up to for each entry of a factor, which hears `count` entries of Y per atom.
Fields fields_from(const Overlaps& other, const OutputAverages& out, double count, double beta) {
  return {.m = count * other.m() * out.m_hat,
          .s = count * other.q() * out.q_hat,
          .a = count * ((other.q() + other.v / beta) * out.chi_hat - other.v * out.q_hat),
          .u = count * other.q() * out.w_hat};
}

/// b = psi - M m - S (v + p w) / 2 - U (v + p q + p w) / 2 + A (q + w + v / beta) / 2, where the fields are without the
/// copy's. Stein's lemma has cancelled the terms that grow as the noise falls.
double bracket(const FactorAverages& at, const Fields& own, const Fields& copy, double beta, double p) {
  const Overlaps& o = at.overlaps;
  const double response = o.v + p * o.w;
  const double from_copy = copy.m * o.m() + copy.s * response - copy.a * (o.q() + o.v / beta) / 2;
  const double between = p > 0 ? at.complexity / p + own.u * (response + p * o.q()) / 2 : 0;
  return at.entropy / beta - at.cost + own.s * response / 2 + from_copy + between;
}

}  // namespace

Equations::Equations(const Parameters& parameters)
    : student_(parameters),
      x_prior_(x_prior_of(parameters)),
      f_prior_(f_prior_of(parameters)),
      alpha_(parameters.alpha),
      pi_(student_.knows_matrix() ? 1 : parameters.pi),
      eta_(parameters.eta),
      output_{student_.sign, parameters.delta, parameters.observed, student_.beliefs.delta, student_.beta},
      least_response_(
          student_.beliefs.delta > 0 ? 0 : kLeastResponse * x_prior_.second_moment() * f_prior_.second_moment()) {
  if (student_.knows_matrix() || std::isinf(student_.eta)) return;
  const double k = std::sqrt((1 + student_.eta) / (1 + eta_)) / student_.eta;
  copy_ = {.m = k, .s = k * k * std::max(eta_, 1e-30), .a = 1 / student_.eta};
}

Equations Equations::at_parisi(double p) const {
  Equations broken = *this;
  broken.output_.p = p;
  return broken;
}

State Equations::blind_start() const {
  const auto unknown = [](double power) { return Overlaps{power, kNudge, kNudge * (1 - kNudge) * power, power}; };
  State state{unknown(x_prior_.second_moment()), unknown(f_prior_.second_moment()), student_.beliefs};
  if (student_.knows_matrix()) {
    state.f = {state.f.power, 1 / std::sqrt(1 + eta_), eta_ / (1 + eta_)};
  } else if (copy_.a > 0) {
    const Overlaps copied = factor_averages(f_prior_, student_.f, copy_, 0, 1 / (1 + eta_)).overlaps;
    if (copied.gain > kNudge) state.f = copied;
  }
  return state;
}

State Equations::informed_start() const {
  const double response = student_.informed_response(kNudge);
  const auto known = [&](double power) {
    return Overlaps{power, 1 - kNudge, kNudge * (1 - kNudge) * power, response * power};
  };
  const State blind = blind_start();
  return {known(blind.x.power), student_.knows_matrix() ? blind.f : known(blind.f.power), blind.beliefs};
}

OutputAverages Equations::output_at(const State& state, bool with_entropy) const {
  Output output = output_;
  output.assumed_delta = state.beliefs.delta;
  const Overlaps z = product(state.x, state.f, student_.beta);
  Overlaps floored = z;
  floored.v += least_response_;
  OutputAverages out = output_averages(output, floored, with_entropy);
  if (output.sign || least_response_ == 0) return out;
  // Where V falls to 0 with the assumed noise, the estimate of Z depends on their ratio.
  output.assumed_delta += least_response_;
  out.z_error = output_averages(output, z, false).z_error;
  return out;
}

Equations::Pass Equations::pass(const State& state, bool with_entropy) const {
  const double beta = student_.beta;
  Pass at{.out = output_at(state, with_entropy)};
  at.x_fields = fields_from(state.f, at.out, alpha_, beta);
  at.x = student_.learns() ? factor_averages(x_prior_, student_.x_at(state.beliefs), at.x_fields, 0, state.x.gain)
                           : factor_averages(x_prior_, student_.x, at.x_fields, p(), state.x.gain);
  at.f.overlaps = state.f;
  if (student_.knows_matrix()) return at;
  at.f_fields = fields_from(state.x, at.out, pi_, beta);
  at.f = factor_averages(f_prior_, student_.f, at.f_fields + copy_, 0, state.f.gain);
  return at;
}

State Equations::step(const State& state) const {
  const Pass at = pass(state, false);
  State next{at.x.overlaps, at.f.overlaps, state.beliefs};
  const double active = std::clamp(1 - at.x.zero, kLeastDensity, 1.0);
  const double delta = state.beliefs.delta;
  if (student_.learns_rho) next.beliefs.rho = active;
  if (student_.learns_x_variance) next.beliefs.x_variance = (next.x.q() + next.x.v) / active;
  if (student_.learns_delta) next.beliefs.delta += delta * delta * (at.out.q_hat - at.out.chi_hat) / output_.observed;
  return next;
}

/// The larger eigenvalue of the matrix that carries the squared distances of X and F between two nearby runs.
double Equations::replicon(const State& state, const Pass& at) const {
  const double q_x = state.x.q();
  const double q_f = state.f.q();
  const double x = alpha_ * at.x.slope2;
  const double f = pi_ * at.f.slope2;
  const double xx = x * q_f * q_f * at.out.slope2;
  if (student_.knows_matrix()) return xx;
  if (std::isinf(x + f)) return kInfinity;
  const double ff = f * q_x * q_x * at.out.slope2;
  const double across = at.out.q_hat + q_x * q_f * at.out.slope2;
  return (xx + ff) / 2 + std::sqrt((xx - ff) * (xx - ff) / 4 + x * f * across * across);
}

double Equations::free_entropy(const Pass& at) const {
  const double psi = at.out.value + (p() > 0 ? at.out.complexity / p() : 0);
  const double of_f = student_.knows_matrix() ? 0 : bracket(at.f, at.f_fields, copy_, student_.beta, 0);
  return alpha_ * pi_ * psi + pi_ * bracket(at.x, at.x_fields, {}, student_.beta, p()) + alpha_ * of_f;
}

/// -beta^2 dPhi / dbeta, in which only the explicit beta counts.
double Equations::entropy(const Pass& at) const {
  const bool hard_signs = output_.sign && output_.assumed_delta == 0;
  if (std::isinf(student_.beta) && (!student_.discrete() || hard_signs)) return -kInfinity;
  // No discrete X fits real numbers without noise, unless it is the truth.
  if (student_.discrete() && !output_.sign && output_.assumed_delta == 0) return -kInfinity;
  const double v_x = at.x.overlaps.v;
  const double v_f = at.f.overlaps.v;
  return alpha_ * pi_ * (at.out.entropy + v_x * v_f * (at.out.q_hat - at.out.chi_hat / student_.beta) / 2) +
         pi_ * (at.x.entropy + at.x_fields.a * v_x / 2) + alpha_ * (at.f.entropy + at.f_fields.a * v_f / 2);
}

StudentState Equations::report(const State& state) const {
  const Pass at = pass(state, true);
  // A discrete factor's error may lie far under the rounding of the state's gain, and is taken from the truth itself.
  const auto sharpened = [&](const Overlaps& found, const Prior& teacher, const Penalty& penalty,
                             const Fields& fields) {
    const bool faint = penalty.discrete() && found.error() < kNudge * found.power;
    return faint ? factor_averages(teacher, penalty, fields, p(), 1).overlaps : found;
  };
  const Overlaps x = sharpened(at.x.overlaps, x_prior_, student_.x_at(state.beliefs), at.x_fields);
  const Overlaps f =
      student_.knows_matrix() ? state.f : sharpened(at.f.overlaps, f_prior_, student_.f, at.f_fields + copy_);
  StudentState found{.errors = {x.error(), f.error(),
                                x.q() * f.q() > 0 ? output_at({x, f, state.beliefs}, false).z_error : at.out.z_error},
                     .rescaled = {x.rescaled_error(), f.rescaled_error()},
                     .response_x = x.v,
                     .replicon = replicon(state, at),
                     .free_entropy = free_entropy(at),
                     .entropy = entropy(at)};
  found.rescaled.z = found.errors.z;
  if (p() > 0) {
    found.parisi = p();
    found.complexity = alpha_ * at.out.complexity + at.x.complexity +
                       p() * p() * (at.x_fields.s * x.w + at.x_fields.u * (x.q() + x.w)) / 2;
    found.replicon_within = alpha_ * f.q() * f.q() * at.out.within2 * at.x.within2;
  }
  found.unstable = found.replicon > 1 || found.replicon_within > 1 || found.complexity < -kNegativeComplexity ||
                   (student_.discrete() && found.entropy < -kEntropyRounding);
  if (student_.learns_rho) found.learned_rho = state.beliefs.rho;
  if (student_.learns_delta) found.learned_delta = state.beliefs.delta;
  if (student_.learns_x_variance) found.learned_x_variance = state.beliefs.x_variance;
  return found;
}

}  // namespace spinodal::student
