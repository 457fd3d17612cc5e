#include "theory/student/quantities.hpp"

namespace spinodal {
namespace {

using S = StudentState;

template <double S::*member>
double number(const S& state) {
  return state.*member;
}

template <Errors S::*errors, double Errors::*member>
double error(const S& state) {
  return state.*errors.*member;
}

constexpr StudentQuantity kQuantities[] = {
    {"mse_x", "mean squared error of X", error<&S::errors, &Errors::x>},
    {"mse_f", "mean squared error of F", error<&S::errors, &Errors::f>},
    {"mse_z", "mean squared error of Z", error<&S::errors, &Errors::z>},
    {"rescaled_mse_x", "mean squared error of X at its best scale", error<&S::rescaled, &Errors::x>},
    {"rescaled_mse_f", "mean squared error of F at its best scale", error<&S::rescaled, &Errors::f>},
    {"response_x", "beta times the posterior variance of X", number<&S::response_x>},
    {"replicon", "factor by which a step multiplies the squared distance of two runs", number<&S::replicon>},
    {"free_entropy", "free entropy over beta", number<&S::free_entropy>},
    {"entropy", "entropy", number<&S::entropy>},
    {"parisi_used", "beta times Parisi's parameter", number<&S::parisi>, "student_parisi"},
    {"complexity", "entropy of the states", number<&S::complexity>, "student_parisi"},
    {"replicon_within", "replicon within a state", number<&S::replicon_within>, "student_parisi"},
    {"learned_rho", "rho that EM learns", number<&S::learned_rho>, "student_learn"},
    {"learned_delta", "delta that EM learns", number<&S::learned_delta>, "student_learn"},
    {"learned_x_variance", "x_variance that EM learns", number<&S::learned_x_variance>, "student_learn"},
};

constexpr StudentThreshold kThresholds[] = {
    {"_student_amp", "student_amp_jumps", "the student's error jumps", &StudentThresholds::jumps},
    {"_rsb", "rsb_crossings", "the student's replicon crosses 1", &StudentThresholds::rsb},
    {"_zero_entropy", "zero_entropy_crossings", "the student's entropy crosses 0", &StudentThresholds::zero_entropy},
};

}  // namespace

std::span<const StudentQuantity> student_quantities() { return kQuantities; }
std::span<const StudentThreshold> student_threshold_names() { return kThresholds; }

}  // namespace spinodal
