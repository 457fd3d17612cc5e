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
  Differences(const ResultsFile& file, const Job& job) : file_(file), job_(job) {}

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

  /// Throws an InputError that shows them and the ways out, if there are any.
  void refuse_if_any() const;

 private:
  /// Adds `key = value` of both, if they differ. `of` names the algorithm that they belong to.
  template <class T>
  void compare(const std::string& key, const T& stored, const T& wanted, const std::string& of = "");

  void compare_settings(const std::string& name, const Algorithm& stored, const Algorithm& wanted);

  const ResultsFile& file_;
  const Job& job_;
  std::map<std::string, std::string> by_topic_;
  std::set<std::string> redo_;      ///< algorithms that differ
  std::size_t mended_by_redo_ = 0;  ///< how many of the topics are theirs
};

}  // namespace spinodal::sweep
