#pragma once

#include <cstdint>
#include <string_view>

#include "numerics/random.hpp"
#include "spinodal/matrix.hpp"
#include "spinodal/parameters.hpp"

namespace spinodal {

/// Names one planted instance.
struct InstanceId {
  std::uint64_t seed = 1;
  Index atoms = 0;
  std::uint64_t trial = 0;
};

/// A stream of an instance. It depends on the id and on the keys that differ from their defaults, except pi.
/// Of a prior or an activation it takes what that is, and not its name.
Random instance_stream(const Parameters& parameters, const InstanceId& id, std::string_view stream);

/// The seed that an algorithm gets for its own draws. The instance cannot be made from it.
std::uint64_t student_seed(const Parameters& parameters, const InstanceId& id);

}  // namespace spinodal
