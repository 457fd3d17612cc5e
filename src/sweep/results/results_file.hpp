#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "store/files.hpp"
#include "sweep/job/job.hpp"
#include "sweep/results/results.hpp"
#include "sweep/results/table_file.hpp"

namespace spinodal::sweep {

inline constexpr std::int64_t kFormatVersion = 1;

/// The root attributes that every result of a file depends on, beside the model.
store::Attributes job_conditions(const Job& job);

/// The names of the root attributes that record an algorithm.
std::string revision_attribute(const std::string& algorithm);
std::string settings_attribute(const std::string& algorithm);

/// Replaces the file in one step.
void write_results(const std::filesystem::path& file, const Job& job, const Results& results);

/// The right to write something else to `file`. Throws InputError if that holds a sweep's results, is about to, or is
/// too damaged to tell.
std::unique_ptr<store::Lock> lock_unless_results(const std::filesystem::path& file);

/// A results file, open for reading. Throws InputError if it is damaged, foreign or of a newer format.
class ResultsFile {
 public:
  explicit ResultsFile(const std::filesystem::path& file);

  const std::string& name() const { return name_; }
  bool complete() const;
  bool has_current_theory() const;
  std::int64_t score_revision() const;

  /// A root attribute as it would stand in a job.
  std::string literal(const std::string& name) const;
  std::string text(const std::string& name) const;

  StoredTable table(const std::string& group, const std::string& status_name) const;
  std::vector<Run> runs() const;
  std::vector<Failure> failures() const;

 private:
  template <class T>
  const T& attribute(const std::string& name) const;

  /// A variable of /runs or /failures, which must have as many rows as the group's dimension.
  template <class T>
  std::vector<T> rows(const std::string& variable, const std::string& dimension) const;

  std::string name_;
  store::Reader reader_;
  store::Attributes root_;
};

/// An attribute as it would stand in a job.
std::string literal(const store::Attribute& attribute);

}  // namespace spinodal::sweep
