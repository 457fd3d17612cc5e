#include "spinodal/fit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <memory>

#include "api/fit_keys.hpp"
#include "cli/command.hpp"
#include "cli/counts.hpp"
#include "cli/data_options.hpp"
#include "exchange/data_file.hpp"
#include "learn/trial.hpp"
#include "model/keys.hpp"
#include "spinodal/error.hpp"

namespace spinodal::cli {
namespace {

constexpr const char* kFooter =
    R"(KEY is a [model] key, such as rho or x_prior, or a setting of the algorithm, such as steps,
positive_atoms, positive_codes or intercept. The density and the noise are learned, unless you
add learn=false.

Examples:
  spinodal fit patches.npy --atoms 128 -o atoms.h5
  spinodal fit survey.nc:/answers --samples rows --atoms auto -o atoms.h5
  spinodal fit data.h5 --atoms 64 --algorithm ksvd rho=0.1 -o atoms.h5)";

struct Arguments {
  DataOptions data;
  std::vector<std::string> keys;
  std::string algorithm = FitOptions{}.algorithm;
  std::string atoms;
  std::string start;
};

/// Whole numbers with commas between them.
std::vector<Index> counts_in(const std::string& text) {
  std::vector<Index> counts;
  const char* const end = text.data() + text.size();
  for (const char* next = text.data();; ++next) {
    Index count = 0;
    const auto read = std::from_chars(std::find_if(next, end, [](char c) { return c != ' ' && c != '+'; }), end, count);
    next = std::find_if(read.ptr, end, [](char c) { return c != ' '; });
    if (read.ec != std::errc() || (next != end && *next != ',')) {
      throw InputError(fmt::format("--atoms {} must be a whole number, a list such as 16,32,64, or auto", text));
    }
    counts.push_back(count_from("--atoms", count, 1));
    if (next == end) return counts;
  }
}

FitOptions options_from(const Arguments& arguments) {
  const EncodeOptions shared = arguments.data.checked();
  FitOptions options{.algorithm = arguments.algorithm,
                     .keys = parse_assignments(
                         arguments.keys, [&](std::string_view name) { return fit_key(arguments.algorithm, name); }),
                     .seed = shared.seed,
                     .threads = shared.threads,
                     .samples_in_rows = shared.samples_in_rows,
                     .choose_atoms = arguments.atoms == "auto"};
  if (arguments.atoms.empty() && arguments.start.empty()) {
    throw InputError("--atoms is required, unless --start gives the atoms; see spinodal fit --help");
  }
  if (!arguments.atoms.empty() && !options.choose_atoms) {
    options.candidates = counts_in(arguments.atoms);
    options.choose_atoms = options.candidates.size() > 1;
    if (!options.choose_atoms) options.atoms = options.candidates.front();
  }
  algorithm_for(options);
  if (!arguments.start.empty()) {
    arguments.data.keep(arguments.start, "start");
    options.start = read_data(data_source(arguments.start), most_entries(), "/F");
  }
  return options;
}

const char* source_of_parameters(const Fit& result, const FitOptions& options) {
  const auto learn = options.keys.find("learn");
  const bool can_learn =
      result.algorithm == kAdaptive || std::ranges::count(find_method(result.algorithm).keys, "learn", &Key::name) > 0;
  return can_learn && (learn == options.keys.end() || learn->second != Value(0.0)) ? "learned" : "assumed";
}

void report(const std::string& file, const Fit& result, const FitOptions& options) {
  for (const auto& [atoms, error] : result.tried) fmt::print("{:6} atoms: held-out error {:.3g}\n", atoms, error);
  fmt::print("{}: {} atoms from {} samples of {} entries, in {} steps{}\n", file, result.f.cols(), result.x.cols(),
             result.f.rows(), result.iterations, result.converged ? "" : " (the limit; not converged)");
  fmt::print("{} rho {:.3g} and delta {:.3g}{}\n", source_of_parameters(result, options), result.rho, result.delta,
             std::isnan(result.residual) ? "" : fmt::format("; residual {:.3g} of the data's power", result.residual));
  if (std::isnan(result.held_out)) return;
  fmt::print("held-out error {:.3g} of that of each row's mean\n", result.held_out);
  if (result.predicts_nothing) {
    fmt::print(stderr, "warning: the fit predicts held-out entries no better than each row's mean does\n");
  }
}

int run(const Arguments& arguments) {
  const FitOptions options = options_from(arguments);
  const Matrix y = arguments.data.read();
  for (const Index atoms : options.candidates) {
    if (atoms <= (options.samples_in_rows ? y.rows() : y.cols())) arguments.data.check_room(y, atoms);
  }
  const Fit result = fit(y, options);
  arguments.data.write(result);
  report(arguments.data.output(), result, options);
  return kDone;
}

}  // namespace

Command fit_command() {
  const auto arguments = std::make_shared<Arguments>();
  return {
      .name = "fit",
      .summary = "Learn F and X from your own matrix, so that Y is about F X / sqrt(R)",
      .footer = kFooter,
      .options = arguments->data.around(
          {{"KEYS", "KEY=VALUE", &arguments->keys},
           {"--atoms", "R, the number of atoms; a list such as 16,32,64 to choose from; or auto", &arguments->atoms},
           {"--start", "Atoms to start from: a fit's file, or a matrix with one in each column", &arguments->start},
           {"--algorithm", "adaptive, or a built-in one of sweeps (default: adaptive, unless a key needs amp)",
            &arguments->algorithm}}),
      .run = [arguments] { return run(*arguments); }};
}

}  // namespace spinodal::cli
