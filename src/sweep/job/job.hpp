#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "learn/trial.hpp"
#include "model/success.hpp"
#include "sweep/job/grid.hpp"

namespace spinodal::sweep {

inline constexpr double kMaxCells = 1e8;
inline constexpr std::size_t kMaxJobBytes = std::size_t{1} << 20;

/// In the order of Metric.
inline constexpr std::array<const char*, 3> kMetricNames{"mse_x", "mse_f", "mse_z"};

inline const char* name_of(Metric metric) { return kMetricNames.at(static_cast<std::size_t>(metric)); }
std::optional<Metric> metric_named(std::string_view name);

/// An algorithm under the name that a job gives it.
struct JobAlgorithm {
  Algorithm algorithm;
  std::vector<std::string> command;  ///< of an external one, as the job has it
  std::vector<std::string> located;  ///< the same with its files found, which read_job() does
  std::string place;                 ///< of the command, for messages
};

/// One table of [[trials]] or [[sample_complexity]].
struct Request {
  Grid grid;  ///< algorithm, start (for trials), atoms, the model's axes, trial
  bool trace = false;
  std::string place;  ///< of `atoms`, for messages
};

/// A checked job file.
struct Job {
  std::string name;  ///< of the file, for messages
  std::string text;  ///< with the overrides applied; parsing it gives this job again
  std::uint64_t seed = 1;
  Grid model;
  std::size_t hidden_layers = 0;
  std::string along = "pi";
  Success success;
  bool rie = false;
  std::map<std::string, JobAlgorithm> algorithms;  ///< those that some request uses

  std::vector<Request> trial_requests;
  Grid trials;  ///< holds every request
  Grid traces;  ///< holds those with `trace`

  std::vector<Request> bisection_requests;
  Grid bisections;
  double pi_from = kNaN;  ///< the range that is bisected
  double pi_to = kNaN;
};

/// Checks a job's text, after applying each `KEY=VALUE` of `overrides`. Touches no file. Throws InputError, also for
/// a grid whose results would plainly need more than `memory` bytes.
Job parse_job(std::string_view text, const std::string& name, std::span<const std::string> overrides = {},
              double memory = kInfinity);

/// Reads and parses a job file, and finds the programs of its external algorithms. Throws InputError.
Job read_job(const std::filesystem::path& file, std::span<const std::string> overrides = {}, double memory = kInfinity);

/// Blind, unless the grid's `start` axis says otherwise.
Start start_at(const Grid& grid, std::size_t cell);

}  // namespace spinodal::sweep
