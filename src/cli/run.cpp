#include <fmt/format.h>

#include <chrono>
#include <cstdio>
#include <memory>
#include <thread>

#include "cli/command.hpp"
#include "cli/master_run.hpp"
#include "cluster/host.hpp"
#include "cluster/launch.hpp"
#include "cluster/signals.hpp"
#include "cluster/worker.hpp"
#include "numerics/products.hpp"
#include "spinodal/error.hpp"
#include "sweep/schedule/worker.hpp"

namespace spinodal::cli {
namespace {

constexpr const char* kExamples = R"(Examples:
  spinodal run jobs/quickstart.toml
  mpirun -n 8 spinodal run sweep.toml -o results.h5 --set trials.count=32
  srun --mpi=pmix -K spinodal run sweep.toml --time-limit 2h

Run again, it goes on from the results file, on any number of ranks, and computes only what that lacks.
SIGUSR1, SIGTERM, Ctrl-C and the end of a Slurm allocation make it save and stop.

Exit status: 0 done; 2 bad input, nothing written; 75 stopped early, run again to go on; 1 anything else.)";

// A launcher kills all copies when one fails, so the others leave the first the time to give the reason.
constexpr auto kTimeToExplain = std::chrono::seconds(1);

void complain(const std::string& message) { std::fputs((message + "\n").c_str(), stderr); }

cluster::Compute compute_for(const std::string& briefing, const JobOptions& options) {
  set_blas_threads(static_cast<int>(options.threads.value_or(1)));
  return [worker = std::make_shared<sweep::Worker>(briefing)](
             const cluster::Bytes& batch, const std::stop_token& stop) { return worker->compute(batch, stop); };
}

int lead(cluster::World& world, const JobOptions& options, double started) {
  const Hosts hosts(world.gather(describe_own_host()));
  std::optional<MasterRun> run;
  try {
    hosts.require_one_build();
    run.emplace(options, hosts, world.size(), started);
  } catch (const InputError& error) {
    complain(error.what());
    world.broadcast({});
    return kBadInput;
  }
  const std::string briefing = world.broadcast(run->briefing());
  return briefing.empty() ? run->report_up_to_date() : run->finish(world, compute_for(briefing, options));
}

/// Rank 0 alone gives the run's status: a launcher that saw a worker fail would kill it before it has reported.
int follow(cluster::World& world, const JobOptions& options) {
  world.gather(describe_own_host());
  const std::string briefing = world.broadcast({});
  if (!briefing.empty()) cluster::run_worker(world, compute_for(briefing, options));
  return kDone;
}

[[noreturn]] void take_part(cluster::World& world, const JobOptions& options, double started) {
  try {
    world.exit(world.rank() == 0 ? flush_output(lead(world, options, started)) : follow(world, options));
  } catch (const std::exception& error) {
    complain(world.rank() == 0 ? error.what()
                               : fmt::format("rank {} on {}: {}", world.rank(), cluster::host_name(), error.what()));
    world.mark_broken();
    world.exit(kFailed);
  }
}

int run(const JobOptions& options) {
  const double started = cluster::now();
  cluster::catch_signals();
  try {
    cluster::World world;
    take_part(world, options, started);
  } catch (const InputError&) {
    if (cluster::is_first_process()) throw;
    std::this_thread::sleep_for(kTimeToExplain);
    return kBadInput;
  }
}

}  // namespace

Command run_command() {
  const auto options = std::make_shared<JobOptions>();
  return {.name = "run",
          .summary = "Run or resume a sweep, alone or under mpirun or srun",
          .footer = kExamples,
          .options = options->options(),
          .run = [options] { return run(*options); }};
}

}  // namespace spinodal::cli
