#include "spinodal/fit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "api/fit_keys.hpp"
#include "cli/command.hpp"
#include "cli/counts.hpp"
#include "cli/version.hpp"
#include "cluster/host.hpp"
#include "exchange/data_file.hpp"
#include "learn/trial.hpp"
#include "model/keys.hpp"
#include "spinodal/error.hpp"
#include "store/writer.hpp"
#include "sweep/results/results_file.hpp"

namespace spinodal::cli {
namespace {

/// A fit holds about this many copies of the data, and as many of X.
constexpr double kCopies = 8;

constexpr const char* kFooter =
    R"(KEY is a [model] key, such as rho or x_prior, or a setting of the algorithm, such as steps.
amp learns rho and delta from the data, unless you add learn=false.

Examples:
  spinodal fit patches.npy --atoms 128 -o atoms.h5
  spinodal fit data.h5 --atoms 64 --algorithm ksvd rho=0.1 -o atoms.h5)";

struct Arguments {
  std::string data;
  std::vector<std::string> keys;
  std::string output;
  std::string algorithm = FitOptions{}.algorithm;
  std::optional<std::int64_t> atoms;
  std::optional<std::int64_t> seed;
  std::optional<std::int64_t> threads;
};

FitOptions options_from(const Arguments& arguments) {
  const Method& method = find_method(arguments.algorithm);
  return {
      .atoms = count_from("--atoms", arguments.atoms.value_or(0), 1),
      .algorithm = arguments.algorithm,
      .keys = parse_assignments(arguments.keys, [&](std::string_view name) { return fit_key(method, name); }),
      .seed = static_cast<std::uint64_t>(count_from("--seed", arguments.seed.value_or(1), 0)),
      .threads = static_cast<int>(std::min<std::int64_t>(
          count_from("--threads", arguments.threads.value_or(cluster::usable_cores()), 1), cluster::usable_cores()))};
}

void write_fit(const std::string& file, const Fit& result, const FitOptions& options) {
  const auto lock = sweep::lock_unless_results(file);
  store::Writer writer(file);
  writer.attributes("/", {{"atoms", std::int64_t{options.atoms}},
                          {"algorithm", options.algorithm},
                          {"seed", static_cast<std::int64_t>(options.seed)},
                          {"version", version()},
                          {"rho", result.rho},
                          {"delta", result.delta},
                          {"residual", result.residual},
                          {"iterations", result.iterations},
                          {"converged", std::int64_t{result.converged}}});
  writer.matrix("F", result.f, {{"long_name", "the atoms, one in each column"}});
  writer.matrix("X", result.x, {{"long_name", "the coefficients, so that Y is about F X / sqrt(atoms)"}});
  writer.matrix("X_offset", result.x_offset, {{"long_name", "the part of each column of X that gives Y's row means"}});
  writer.commit();
}

int run(const Arguments& arguments) {
  const FitOptions options = options_from(arguments);
  std::error_code absent;
  if (std::filesystem::equivalent(arguments.data, arguments.output, absent)) {
    throw InputError(fmt::format("-o {} is the data itself; choose another name", arguments.output));
  }
  sweep::lock_unless_results(arguments.output);  // refuses before the work, and leaves no lock to a Ctrl-C during it
  const double most_entries = cluster::usable_memory() / (kCopies * sizeof(double));
  const Matrix y = read_data(arguments.data, most_entries);
  if (options.atoms <= y.cols() && static_cast<double>((y.rows() + options.atoms) * y.cols()) > most_entries) {
    throw InputError(
        fmt::format("{} atoms for {} samples are too many: this machine's memory holds a fit of {:.3g} "
                    "entries of Y and X",
                    options.atoms, y.cols(), most_entries));
  }
  const Fit result = fit(y, options);
  write_fit(arguments.output, result, options);
  fmt::print("{}: {} atoms from {} samples of {} entries, in {} steps{}\n", arguments.output, options.atoms, y.cols(),
             y.rows(), result.iterations, result.converged ? "" : " (the limit; not converged)");
  const auto learn = options.keys.find("learn");
  const bool learned = std::ranges::count(find_method(options.algorithm).keys, "learn", &Key::name) > 0 &&
                       (learn == options.keys.end() || learn->second != Value(0.0));
  fmt::print("{} rho {:.3g} and delta {:.3g}{}\n", learned ? "learned" : "assumed", result.rho, result.delta,
             std::isnan(result.residual) ? "" : fmt::format("; residual {:.3g} of the data's power", result.residual));
  return kDone;
}

}  // namespace

Command fit_command() {
  const auto arguments = std::make_shared<Arguments>();
  return {.name = "fit",
          .summary = "Learn F and X from your own matrix, so that Y is about F X / sqrt(R)",
          .footer = kFooter,
          .options = {{"DATA", "A .npy file, or an HDF5 file with /Y: a sample in each column, NaN where missing",
                       &arguments->data, true},
                      {"KEYS", "KEY=VALUE", &arguments->keys},
                      {"--atoms", "R, the number of atoms", &arguments->atoms, true},
                      {"-o,--output", "The HDF5 file to write", &arguments->output, true},
                      {"--algorithm", "A built-in algorithm (default: amp)", &arguments->algorithm},
                      {"--seed", "Seed of the algorithm's start (default: 1)", &arguments->seed},
                      {"--threads", "The most cores to use (default: all that this process is given)",
                       &arguments->threads}},
          .run = [arguments] { return run(*arguments); }};
}

}  // namespace spinodal::cli
