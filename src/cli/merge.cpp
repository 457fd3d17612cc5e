#include "sweep/schedule/merge.hpp"

#include <fmt/format.h>

#include <memory>

#include "cli/command.hpp"
#include "cluster/host.hpp"

namespace spinodal::cli {
namespace {

constexpr const char* kFooter = R"(Example:
  spinodal run sweep.toml --set trials.first=100 -o theirs.h5
  spinodal merge ours.h5 theirs.h5 -o both.h5

The files may hold other trials, sizes, algorithms or values of an axis. They stay as they are.)";

struct Request {
  std::vector<std::string> files;
  std::string output;
  bool keep_first = false;
};

int run(const Request& request) {
  const sweep::Merged merged =
      sweep::merge(request.files, {request.output, request.keep_first, cluster::usable_memory()});
  fmt::print("{} is {}: {} of {} done\n", request.output, merged.complete ? "complete" : "not complete",
             merged.tally.finished, merged.tally.asked);
  if (merged.shared > 0) fmt::print("Trials that were in more than one file, and count once: {}\n", merged.shared);
  if (!merged.complete) {
    fmt::print("To compute the {}, save its job with `spinodal status --job`, and run that with this file as -o.\n",
               merged.tally.finished < merged.tally.asked ? "rest" : "thresholds or predictions that it lacks");
  }
  if (!merged.report.empty()) fmt::print("\n{}", merged.report);
  return kDone;
}

}  // namespace

Command merge_command() {
  const auto request = std::make_shared<Request>();
  return {.name = "merge",
          .summary = "Join results files of one model and seed",
          .footer = kFooter,
          .options = {{"FILES", "The results files", &request->files, true},
                      {"-o,--output", "The new results file", &request->output, true},
                      {"--keep-first", "Where files have other numbers for one trial, take the first's",
                       &request->keep_first}},
          .run = [request] { return run(*request); }};
}

}  // namespace spinodal::cli
