#include "sweep/results/status.hpp"

#include "sweep/results/report.hpp"
#include "sweep/results/results_file.hpp"
#include "sweep/results/summary.hpp"

namespace spinodal::sweep {

FileStatus read_status(const std::filesystem::path& path) {
  const ResultsFile file(path);
  FileStatus status{.complete = file.complete(), .job = file.text("job"), .along = file.text("along")};
  Results& results = status.results;
  for (Table& table : results.tables) {
    StoredTable stored = file.table(table);
    const bool shown = table.group == results[Part::transitions].group || &table == &results[Part::predictions];
    table = shown ? stored.with_columns() : stored.frame();
    for (const char* name : {"rie_mse_z", "formula_refuted", "unstable"}) {
      if (stored.has(name)) table.columns.push_back({{name}, stored.column(name)});
    }
  }
  results.failures = file.failures();
  results.runs = file.runs();
  if (!status.complete) status.under_way = CheckpointFolder(path).progress();
  status.tally = results.counted();

  // The predictions share the group and the grid of the summary, whose columns were thus read with theirs.
  const Table medians =
      file.table({.group = results[Part::bisections].group, .status_name = kMedianStatus}).with_columns();
  status.report = report_text(status.along, results, results[Part::predictions], medians);
  return status;
}

}  // namespace spinodal::sweep
