#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace spinodal::cli {

inline constexpr int kDone = 0;
inline constexpr int kFailed = 1;
inline constexpr int kBadInput = 2;
inline constexpr int kStoppedEarly = 75;

/// A flag, an option or a positional argument, and the variable that receives it.
struct Option {
  std::string name;  ///< "-o,--output", or "JOB" for a positional argument
  std::string help;
  std::variant<bool*, std::string*, std::optional<std::int64_t>*, std::vector<std::string>*> target;
  bool required = false;
};

/// A subcommand as plain data, which keeps the parser's heavy header in one file.
struct Command {
  std::string name;
  std::string summary;
  std::string footer;  ///< examples, shown at the end of --help
  std::vector<Option> options;

  /// Owns the options' targets, and returns the exit status. An InputError becomes a message and kBadInput, any
  /// other exception a message and kFailed.
  std::function<int()> run;
};

Command run_command();
Command plan_command();
Command status_command();
Command merge_command();
Command slurm_command();
Command solve_command();
Command generate_command();
Command score_command();
Command fit_command();
Command encode_command();

}  // namespace spinodal::cli
