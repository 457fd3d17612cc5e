#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "sweep/schedule/sweep.hpp"

namespace spinodal::cli {

/// A command's exit status once its standard output is flushed: a failure, with a message, if that was not all written.
int flush_output(int status);

/// "120 of 800 done, 2 failed"
std::string tally(const sweep::Progress& progress);

/// A run's standard error: messages, and progress as a bar on a terminal or as an occasional plain line in a log.
/// May be used from several threads. A closed pipe is no error, since the results matter more than the log.
class Console {
 public:
  explicit Console(int ranks);

  /// A line of its own, in the place of the bar if there is one.
  void say(const std::string& message);

  /// To be called as often as is convenient. `detail` follows the count.
  void show(const sweep::Progress& progress, const std::string& detail);

  double elapsed() const;

 private:
  void write(const std::string& text);

  /// Negative once the run should have been over.
  double seconds_left(const sweep::Progress& progress);

  std::size_t ranks_;
  double started_;
  double next_line_;        ///< seconds after the start
  double last_result_ = 0;  ///< likewise
  std::size_t finished_tasks_ = 0;
  std::optional<int> terminal_;
  bool bar_shown_ = false;
  std::mutex mutex_;
};

}  // namespace spinodal::cli
