#include "sweep/results/results_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "learn/score/revision.hpp"
#include "spinodal/error.hpp"
#include "sweep/job/job_algorithms.hpp"
#include "sweep/results/summary.hpp"
#include "theory/revision.hpp"

namespace spinodal::sweep {
namespace {

/// A variable of a group that has one row for each Record.
template <class Record, class T>
struct Field {
  const char* name;
  const char* long_name;
  T Record::*member;
};

constexpr std::array<Field<Run, std::string>, 5> kRunTexts{{{"start", "when the run began, in UTC", &Run::start},
                                                            {"version", "version of the program", &Run::version},
                                                            {"commit", "git commit of the program", &Run::commit},
                                                            {"cpu", "processor of rank 0", &Run::cpu},
                                                            {"blas", "BLAS and its kernels on rank 0", &Run::blas}}};
constexpr std::array<Field<Run, std::int64_t>, 2> kRunNumbers{
    {{"ranks", "MPI ranks", &Run::ranks}, {"threads", "threads of a trial", &Run::threads}}};
constexpr std::array<Field<Failure, std::string>, 2> kFailureTexts{
    {{"task", "the task that failed", &Failure::task}, {"message", "why it failed", &Failure::message}}};

template <class Record, class T, std::size_t N>
void write_fields(store::Writer& writer, const std::string& group, const std::string& dimension,
                  const std::vector<Record>& records, const std::array<Field<Record, T>, N>& fields) {
  for (const auto& field : fields) {
    std::vector<T> values(records.size());
    std::ranges::transform(records, values.begin(), field.member);
    writer.variable(group, field.name, {dimension}, values, {{"long_name", field.long_name}});
  }
}

/// Any name as part of a netCDF name, in the manner of a URL.
std::string escaped(const std::string& name) {
  std::string result;
  for (const unsigned char c : name) {
    const bool plain = std::isalnum(c) || c == '_' || c == '-' || c == '.';
    result += plain ? std::string(1, static_cast<char>(c)) : fmt::format("%{:02X}", c);
  }
  return result;
}

store::Attributes root_attributes(const Job& job, const Results& results) {
  store::Attributes attributes = job_conditions(job);
  attributes.merge(to_attributes(job.model.fixed));
  attributes["format_version"] = kFormatVersion;
  attributes["theory_revision"] = kTheoryRevision;
  attributes["score_revision"] = kScoreRevision;
  attributes["complete"] = std::int64_t{results.complete() ? 1 : 0};
  attributes["job"] = job.text;
  for (const auto& [name, algorithm] : job.algorithms) {
    attributes[revision_attribute(name)] = algorithm.algorithm.method.revision;
    attributes[settings_attribute(name)] = settings_text(algorithm);
  }
  return attributes;
}

}  // namespace

store::Attributes job_conditions(const Job& job) {
  const auto& metric = job.success.metric;
  return {{"seed", static_cast<std::int64_t>(job.seed)},
          {"along", job.along},
          {"success_metric", metric ? name_of(*metric) : "default"},
          {"success_below", job.success.below}};
}

std::string revision_attribute(const std::string& algorithm) { return "revision_" + escaped(algorithm); }

std::string settings_attribute(const std::string& algorithm) { return "settings_" + escaped(algorithm); }

void write_results(const std::filesystem::path& file, const Job& job, const Results& results) {
  store::Writer writer(file);
  writer.attributes("/", root_attributes(job, results));
  for (const Part part : {Part::theory, Part::transitions, Part::trials}) write_table(writer, results[part]);
  write_table(writer, summarise_trials(job, results));
  for (const Part part : {Part::predictions, Part::traces, Part::bisections}) write_table(writer, results[part]);
  write_table(writer, summarise_bisections(results));

  writer.dimension("/runs", "run", results.runs.size());
  write_fields(writer, "/runs", "run", results.runs, kRunTexts);
  write_fields(writer, "/runs", "run", results.runs, kRunNumbers);
  writer.dimension("/failures", "failure", results.failures.size());
  write_fields(writer, "/failures", "failure", results.failures, kFailureTexts);
  writer.commit();
}

std::unique_ptr<store::Lock> lock_unless_results(const std::filesystem::path& file) {
  auto lock = std::make_unique<store::Lock>(file);
  try {
    if (!store::is_hdf5(file) || !store::Reader(file).attributes("/").contains("format_version")) return lock;
    throw InputError(file.string() + " holds the results of a sweep");
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}; it is left as it is: move it away, or choose another -o", error.what()));
  }
}

template <class T>
const T& ResultsFile::attribute(const std::string& name) const {
  const auto found = root_.find(name);
  if (const T* value = found == root_.end() ? nullptr : std::get_if<T>(&found->second)) return *value;
  throw InputError(fmt::format("{} is damaged (its attribute {} is missing or malformed)", name_, name));
}

template <class T>
std::vector<T> ResultsFile::rows(const std::string& variable, const std::string& dimension) const {
  if (reader_.has(variable) && reader_.shape(variable) == reader_.shape(dimension)) return reader_.values<T>(variable);
  throw InputError(fmt::format("{} is damaged ({} is missing or malformed)", name_, variable));
}

ResultsFile::ResultsFile(const std::filesystem::path& file)
    : name_(file.string()), reader_(file), root_(reader_.attributes("/")) {
  const auto version = root_.find("format_version");
  const auto* number = version == root_.end() ? nullptr : std::get_if<std::int64_t>(&version->second);
  if (number && *number > kFormatVersion) {
    throw InputError(fmt::format("{} has a newer format (format_version = {}) than this spinodal knows ({})", name_,
                                 *number, kFormatVersion));
  }
  if (!number || *number < 1 || !root_.contains("job")) {
    throw InputError(fmt::format("{} is a foreign HDF5 file, not a results file of spinodal", name_));
  }
  if (!reader_.has("/theory")) throw InputError(fmt::format("{} is damaged (/theory is missing)", name_));
}

bool ResultsFile::complete() const { return attribute<std::int64_t>("complete") == 1; }

bool ResultsFile::has_current_theory() const {
  const auto found = root_.find("theory_revision");
  return found != root_.end() && found->second == store::Attribute(kTheoryRevision);
}

std::int64_t ResultsFile::score_revision() const {
  return root_.contains("score_revision") ? attribute<std::int64_t>("score_revision") : 1;  // version 0.1.0 wrote none
}

std::string ResultsFile::literal(const std::string& name) const {
  const auto found = root_.find(name);
  return found == root_.end() ? text(name) : sweep::literal(found->second);  // text() reports the damage
}

std::string ResultsFile::text(const std::string& name) const { return attribute<std::string>(name); }

StoredTable ResultsFile::table(const std::string& group, const std::string& status_name) const {
  return {reader_, name_, group, status_name};
}

std::vector<Run> ResultsFile::runs() const {
  std::vector<Run> runs;
  const auto read = [&]<class T>(const Field<Run, T>& field) {
    const std::vector<T> values = rows<T>(std::string("/runs/") + field.name, "/runs/run");
    runs.resize(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) runs[i].*field.member = values[i];
  };
  std::ranges::for_each(kRunTexts, read);
  std::ranges::for_each(kRunNumbers, read);
  return runs;
}

std::vector<Failure> ResultsFile::failures() const {
  const auto tasks = rows<std::string>("/failures/task", "/failures/failure");
  const auto messages = rows<std::string>("/failures/message", "/failures/failure");
  std::vector<Failure> failures;
  for (std::size_t i = 0; i < tasks.size(); ++i) failures.push_back({tasks[i], messages[i]});
  return failures;
}

std::string literal(const store::Attribute& attribute) {
  if (const auto* whole = std::get_if<std::int64_t>(&attribute)) return std::to_string(*whole);
  const Assignments values = to_assignments({{"", attribute}});
  return values.empty() ? "a list" : to_text(values.begin()->second);
}

}  // namespace spinodal::sweep
