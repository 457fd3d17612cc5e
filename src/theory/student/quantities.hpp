#pragma once

#include <span>

#include "spinodal/solve.hpp"

// The names of a student's results, which `solve` and the results file share.
namespace spinodal {

struct StudentQuantity {
  const char* name;
  const char* meaning;
  double (*get)(const StudentState&);
  const char* needs = nullptr;  ///< the key of [student] without which it is NaN
};

std::span<const StudentQuantity> student_quantities();

struct StudentThreshold {
  const char* suffix;  ///< after the key's name, for the largest
  const char* list_name;
  const char* meaning;
  std::vector<double> StudentThresholds::*all;
};

std::span<const StudentThreshold> student_threshold_names();

}  // namespace spinodal
