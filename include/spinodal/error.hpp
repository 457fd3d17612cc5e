#pragma once

#include <stdexcept>

namespace spinodal {

/// The request is at fault, not the program. The message names the value, the rule it breaks and the mend.
class InputError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

}  // namespace spinodal
