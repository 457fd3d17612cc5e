#pragma once

#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

namespace spinodal::sweep {

/// How far an unfinished task had come at its last checkpoint. A checkpoint's file begins with this, as text.
struct TaskProgress {
  std::string task;
  std::int64_t tries = 0;  ///< of a bisection, that are over
  std::int64_t steps = 0;
  std::int64_t most_steps = 0;

  bool operator==(const TaskProgress&) const = default;

  /// "step 340", or "step 340 of try 3"
  std::string text() const;

  void write(std::ostream& out) const;
  static std::optional<TaskProgress> read(std::istream& in);
};

/// FILE.checkpoints, beside a results file, which holds a file for each unfinished task that has run for long.
/// Rank 0 makes it, so a host that does not share the file system finds none, and leaves nothing. Nothing here throws.
class CheckpointFolder {
 public:
  explicit CheckpointFolder(const std::filesystem::path& results_file);

  const std::filesystem::path& path() const { return path_; }

  /// The file of the task with that identity.
  static std::string name_for(const std::string& algorithm, const std::string& identity);

  /// Of all tasks, or of those of one algorithm.
  std::vector<std::string> names(const std::optional<std::string>& algorithm = {}) const;

  /// Of the first of them whose files can be read.
  std::vector<TaskProgress> progress(std::size_t most = SIZE_MAX) const;

  void make() const;
  void remove(const std::vector<std::string>& names) const;

  /// Removes what a killed run left half written, and then the folder if it is empty. Not while a task runs.
  void tidy() const;

 private:
  std::filesystem::path path_;
};

}  // namespace spinodal::sweep
