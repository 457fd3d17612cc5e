#pragma once

#include <boost/test/unit_test.hpp>

#include "learn/amp/cpu/kernels.hpp"

namespace spinodal::testing {

/// Runs the action with each instruction set of this CPU, the one without vectors first.
template <class Action>
void on_every_target(Action action) {
  const std::vector<std::int64_t> targets = amp::vector_targets();
  for (auto target = targets.rbegin(); target != targets.rend(); ++target) {
    BOOST_TEST_INFO_SCOPE("target " << *target);
    amp::use_vector_target(*target);
    action();
  }
  amp::use_vector_target(0);
}

}  // namespace spinodal::testing
