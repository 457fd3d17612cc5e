#pragma once

#include <map>
#include <set>
#include <span>
#include <string>

#include "sweep/job/job.hpp"
#include "sweep/results/results_file.hpp"

namespace spinodal::sweep {

/// The ways in which a job would change or drop what a file holds.
class Differences {
 public:
  /// `job_words` stand for the job in messages.
  Differences(const ResultsFile& file, const Job& job, std::string job_words)
      : file_(file), job_(job), job_words_(std::move(job_words)) {}

  /// The seed and the other conditions of the whole file, but the metric of success.
  void compare_conditions();

  /// That metric, at the cells of the job's grid that stored results go to, since its default depends on the model.
  void compare_metric(const Grid& grid, std::span<const std::size_t> cells);

  /// The revision and settings of an algorithm that has stored results.
  void compare_algorithm(const std::string& name);

  /// A finished cell of `stored` that has no place in `wanted`, for want of these keys' values.
  void add_dropped(const Table& stored, std::size_t cell, const Grid& wanted, const std::vector<std::string>& keys);

  /// `stored` and `wanted` are as they would stand in a job. A topic is shown once.
  void add(const std::string& topic, const std::string& stored, const std::string& wanted);

  /// A line for each; empty if there are none.
  std::string text() const;

  /// The algorithms that differ, if nothing else does.
  std::set<std::string> mended_by_redoing() const;

 private:
  /// Adds `key = value` of both, if they differ. `of` names the algorithm that they belong to.
  template <class T>
  void compare(const std::string& key, const T& stored, const T& wanted, const std::string& of = "");

  void compare_settings(const std::string& name, const JobAlgorithm& stored, const JobAlgorithm& wanted);

  const ResultsFile& file_;
  const Job& job_;
  std::string job_words_;
  std::map<std::string, std::string> by_topic_;
  std::set<std::string> redo_;      ///< algorithms that differ
  std::size_t mended_by_redo_ = 0;  ///< how many of the topics are theirs
};

}  // namespace spinodal::sweep
