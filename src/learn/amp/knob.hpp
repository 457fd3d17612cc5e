#pragma once
#include <cstdio>
#include <cstdlib>

/// A constant under trial, which the environment may override.
#define KNOB(name, value) \
  ([] { static const double v = std::getenv("K_" #name) ? std::atof(std::getenv("K_" #name)) : (value); return v; }())
