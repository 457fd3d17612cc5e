#include "model/success.hpp"

#include <cmath>

#include "model/keys.hpp"
#include "model/model.hpp"

namespace spinodal {
namespace {

double pick(const Errors& errors, Metric metric) {
  return metric == Metric::mse_x ? errors.x : metric == Metric::mse_f ? errors.f : errors.z;
}

}  // namespace

Metric success_metric(const Success& success, const Parameters& parameters) {
  if (success.metric) return *success.metric;
  if (std::isinf(parameters.eta) && !rotation_free(parameters)) return Metric::mse_f;
  return rotation_free(parameters, parameters.layers.size()) ? Metric::mse_z : Metric::mse_x;
}

SuccessTest::SuccessTest(const Success& success, const Parameters& parameters)
    : metric_(success_metric(success, parameters)),
      limit_(success.below * pick(errors_without_data(parameters), metric_)) {}

bool SuccessTest::operator()(const Errors& errors) const {
  const double error = pick(errors, metric_);
  return error < limit_ || error == 0;
}

}  // namespace spinodal
