#include <fmt/format.h>

#include <memory>

#include "cli/batch_script.hpp"
#include "cli/command.hpp"
#include "cli/duration.hpp"
#include "cli/job_options.hpp"
#include "spinodal/error.hpp"
#include "sweep/schedule/agenda.hpp"

namespace spinodal::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* kExamples = R"(Examples:
  spinodal slurm sweep.toml --ranks 256 --time 12h | sbatch
  spinodal slurm sweep.toml --ranks 32 --threads 4 --time 2-00:00:00 -- --partition=long --mem-per-cpu=2G > sweep.sbatch

Near the end of each allocation the run saves and stops, and the script requeues it, until the job is done or fails.
--fresh and --redo apply to the first allocation only.)";

struct SlurmOptions {
  JobOptions run;
  std::optional<std::int64_t> ranks;
  std::string time;
  std::string launcher = "srun";
  std::vector<std::string> sbatch_options;
};

Launcher parse_launcher(const std::string& name) {
  if (name == "srun") return Launcher::srun;
  if (name == "mpirun") return Launcher::mpirun;
  throw InputError(fmt::format("--launcher \"{}\" must be srun or mpirun", name));
}

/// "90" and "30:00" mean here what they mean to sbatch.
double allocation_seconds(const std::string& time) {
  const double seconds = parse_slurm_time(time).value_or(0);
  return seconds > 0 ? seconds : parse_duration(time, "--time");
}

std::vector<std::string> run_words(const JobOptions& run) {
  std::vector<std::string> words{fs::read_symlink("/proc/self/exe"), "run", fs::absolute(run.job), "-o",
                                 fs::absolute(run.results_file())};
  for (const std::string& assignment : run.overrides) words.insert(words.end(), {"--set", assignment});
  if (run.threads) words.insert(words.end(), {"--threads", std::to_string(*run.threads)});
  if (!run.time_limit.empty()) words.insert(words.end(), {"--time-limit", run.time_limit});
  return words;
}

std::vector<std::string> restart_words(const JobOptions& run) {
  std::vector<std::string> words;
  for (const std::string& algorithm : run.redo) words.insert(words.end(), {"--redo", algorithm});
  if (run.fresh) words.emplace_back("--fresh");
  return words;
}

int print_script(const SlurmOptions& options) {
  const JobOptions& run = options.run;
  const sweep::SweepOptions sweep = run.sweep_options(options.ranks.value_or(0), kInfinity);
  // What the run would refuse is better found now than after hours in the queue.
  if (!run.time_limit.empty()) parse_duration(run.time_limit);
  const sweep::Agenda checked(run.read_job(), sweep);
  run.warn_if_unwritable();
  fmt::print("{}", batch_script({.name = fs::path(run.job).stem(),
                                 .ranks = sweep.ranks,
                                 .threads = sweep.threads,
                                 .seconds = allocation_seconds(options.time),
                                 .launcher = parse_launcher(options.launcher),
                                 .sbatch_options = options.sbatch_options,
                                 .folder = fs::current_path(),
                                 .command = run_words(run),
                                 .first_time_only = restart_words(run)}));
  return kDone;
}

}  // namespace

Command slurm_command() {
  const auto given = std::make_shared<SlurmOptions>();
  std::vector<Option> options = given->run.options();
  options.insert(options.end(),
                 {{"--ranks", "MPI ranks of each allocation", &given->ranks, true},
                  {"--time", "Length of each allocation, such as 12h or any of sbatch's forms", &given->time, true},
                  {"--launcher", "srun (the default; needs Slurm's PMIx plugin) or mpirun", &given->launcher},
                  {"SBATCH_OPTION", "Further options for sbatch, after --", &given->sbatch_options}});
  return {.name = "slurm",
          .summary = "Print a batch script that runs a job to its end, over as many allocations as it takes",
          .footer = kExamples,
          .options = options,
          .run = [given] { return print_script(*given); }};
}

}  // namespace spinodal::cli
