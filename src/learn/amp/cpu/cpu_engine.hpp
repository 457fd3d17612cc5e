#pragma once

#include "learn/amp/engine.hpp"

namespace spinodal::amp {

/// The tuned back end: BLAS and vector kernels, on batches of samples that the problem's threads share out.
std::unique_ptr<Engine> cpu_engine(const FactorGraph& graph, Starts starts, Precision precision);

}  // namespace spinodal::amp
