#pragma once

#include <cstdint>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "model/success.hpp"
#include "spinodal/solve.hpp"
#include "theory/path.hpp"

namespace spinodal {

struct Line {
  Thresholds thresholds;
  std::vector<Prediction> points;  ///< one for each value asked for
};

/// Throws InputError unless the transitions of this model can be sought along that key.
void check_along(const Parameters& parameters, const std::string& along);

/// The transitions along one key, over all of its range, and the prediction at some of its values. The key's own
/// value in `parameters` is ignored. No result depends on which other values are asked for, nor on earlier calls.
/// After a request to stop, what is left is a failure.
Line solve_line(const Parameters& parameters, const std::string& along, std::span<const double> values,
                const Success& success = {}, const std::stop_token& stop = {});

/// The transitions along any path, at the cost of a diagram for each of its samples.
Thresholds solve_path(const Path& path, const Success& success = {}, const std::stop_token& stop = {});

/// The prediction at one point, without the transitions.
Prediction predict(const Parameters& parameters, const Success& success = {});

/// Every fixed point at one point, from the largest error to the smallest. Throws std::runtime_error where predict()
/// reports a failure.
std::vector<FixedPoint> fixed_points(const Parameters& parameters);

/// The errors of plain state evolution at the start and after each of `steps` steps. The start has `overlap` times
/// the second moments as its overlaps: 0 is a blind start (which still has the prior's mean and the copy of F), 1 the
/// truth.
std::vector<Errors> evolve(const Parameters& parameters, double overlap, std::int64_t steps);

/// The same, but it stops early once no error changes in a step by more than `tolerance` times itself.
std::vector<Errors> evolve(const Parameters& parameters, double overlap, std::int64_t steps, double tolerance);

}  // namespace spinodal
