#include "cli/data_options.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/counts.hpp"
#include "cli/version.hpp"
#include "cluster/host.hpp"
#include "exchange/data_file.hpp"
#include "exchange/fit_file.hpp"
#include "spinodal/error.hpp"
#include "sweep/results/results_file.hpp"

namespace spinodal::cli {
namespace {

/// A fit holds about this many copies of the data, and as many of X.
constexpr double kCopies = 12;

}  // namespace

double most_entries() { return cluster::usable_memory() / (kCopies * sizeof(double)); }

std::vector<Option> DataOptions::around(const std::vector<Option>& own) {
  std::vector<Option> options{
      {"DATA", "A .npy file, or FILE:/name in an HDF5 or netCDF-4 file (default: /Y); NaN where missing", &data_, true},
      {"-o,--output", "The HDF5 file to write", &output_, true},
      {"--samples", "Where the samples are: columns (default) or rows", &samples_},
      {"--seed", "Seed of the algorithm's random numbers (default: 1)", &seed_},
      {"--threads", "The most cores to use (default: all that this process is given)", &threads_}};
  options.insert(options.begin() + 1, own.begin(), own.end());
  return options;
}

EncodeOptions DataOptions::checked() const {
  if (samples_ != "columns" && samples_ != "rows") {
    throw InputError(fmt::format("--samples {} must be columns or rows", samples_));
  }
  const std::int64_t cores = cluster::usable_cores();
  return {.seed = static_cast<std::uint64_t>(count_from("--seed", seed_.value_or(1), 0)),
          .threads = static_cast<int>(std::min(count_from("--threads", threads_.value_or(cores), 1), cores)),
          .samples_in_rows = samples_ == "rows"};
}

void DataOptions::keep(const std::string& input, const char* what) const {
  std::error_code absent;
  if (!std::filesystem::equivalent(data_source(input).file, output_, absent)) return;
  throw InputError(fmt::format("-o {} is the {} itself; choose another name", output_, what));
}

Matrix DataOptions::read() const {
  keep(data_, "data");
  sweep::lock_unless_results(output_);  // refuses before the work, and leaves no lock to a Ctrl-C during it
  return read_data(data_source(data_), most_entries());
}

void DataOptions::check_room(const Matrix& y, Index atoms) const {
  const Index samples = samples_ == "rows" ? y.rows() : y.cols();
  if (static_cast<double>(y.size()) + static_cast<double>(atoms) * static_cast<double>(samples) <= most_entries())
    return;
  throw InputError(fmt::format(
      "{} atoms for {} samples are too many: this machine's memory holds a fit of {:.3g} entries of Y and X", atoms,
      samples, most_entries()));
}

void DataOptions::write(const Fit& fit) const {
  const auto lock = sweep::lock_unless_results(output_);
  write_fit(output_, fit, {{"seed", seed_.value_or(1)}, {"version", version()}, {"samples", samples_}});
}

}  // namespace spinodal::cli
