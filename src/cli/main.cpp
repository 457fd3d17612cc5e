#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>
#include <exception>

#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/version.hpp"
#include "cluster/launch.hpp"
#include "numerics/products.hpp"
#include "spinodal/error.hpp"

namespace spinodal::cli {
namespace {

constexpr const char* kExamples = R"(Examples:
  mpirun spinodal run jobs/quickstart.toml
  spinodal solve alpha=0.5 rho=0.2 delta=1e-4 pi=3.5
  spinodal run --help

Exit status: 0 done; 2 bad input, nothing written; 75 stopped early, run again to go on; 1 anything else.)";

/// From version 2.5 on, CLI11 would fill the lines of a footer as if it were prose.
class VerbatimFooter : public CLI::Formatter {
  std::string make_footer(const CLI::App* /*app*/) const override { return ""; }
  std::string make_help(const CLI::App* app, std::string name, CLI::AppFormatMode mode) const override {
    return Formatter::make_help(app, name, mode) + Formatter::make_footer(app);
  }
};

void add_option(CLI::App& app, const Option& option) {
  CLI::Option* added = std::visit(
      [&]<class T>(T* target) {
        if constexpr (std::is_same_v<T, bool>) {
          return app.add_flag(option.name, *target, option.help);
        } else {
          return app.add_option(option.name, *target, option.help);
        }
      },
      option.target);
  added->required(option.required);
  // An unset shell variable must not pass for an option that was left out.
  if (std::holds_alternative<std::string*>(option.target)) {
    added->check([](const std::string& value) { return std::string(value.empty() ? "its value is empty" : ""); });
  }
  // A repeated option takes one value each time, so that it does not swallow the positional argument after it.
  if (option.name.starts_with('-')) added->allow_extra_args(false);
}

int dispatch(int argc, char** argv) {
  const std::vector<Command> commands{run_command(),   plan_command(),  status_command(),   merge_command(),
                                      slurm_command(), solve_command(), generate_command(), score_command(),
                                      fit_command(),   encode_command()};
  CLI::App app("Phase diagrams of feature learning: state evolution and AMP trials for Y = g(FX).", "spinodal");
  app.footer(kExamples)->formatter(std::make_shared<VerbatimFooter>());
  app.set_version_flag("--version", "spinodal " + version() + (commit().empty() ? "" : " (" + commit() + ")"));
  app.require_subcommand(0, 1);
  for (const Command& command : commands) {
    CLI::App* sub = app.add_subcommand(command.name, command.summary)->footer(command.footer);
    for (const Option& option : command.options) add_option(*sub, option);
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    // One rank speaks. Were the others to fail too, mpirun might end it before it has.
    if (!cluster::is_first_process() && app.got_subcommand("run")) return kDone;
    if (error.get_exit_code() == kDone) return app.exit(error);  // --help or --version
    const auto given = app.get_subcommands();
    throw InputError(
        fmt::format("{}; see spinodal {}--help", error.what(), given.empty() ? "" : given.front()->get_name() + " "));
  }
  for (const Command& command : commands) {
    if (app.got_subcommand(command.name)) return command.run();
  }
  fmt::print(stderr, "{}", app.help());
  return kBadInput;
}

}  // namespace
}  // namespace spinodal::cli

int main(int argc, char** argv) {
  std::signal(SIGXFSZ, SIG_IGN);  // a write beyond `ulimit -f` then fails like any other
  try {
    spinodal::set_blas_threads(1);
    return spinodal::cli::flush_output(spinodal::cli::dispatch(argc, argv));
  } catch (const spinodal::InputError& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return spinodal::cli::kBadInput;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return spinodal::cli::kFailed;
  }
}
