#pragma once

#include "sweep/job/job.hpp"
#include "sweep/results/results.hpp"

namespace spinodal::sweep {

enum class Stored {
  nothing,     ///< there is no file
  unfinished,  ///< the file lacks something that the job asks for
  finished,
  superseded  ///< `fresh`, `redo` or another revision of the theory gives up some of it
};

/// Copies the finished cells and the runs of the file into `results`, whose other cells stay pending: all of them if
/// `fresh`, and those of the algorithms to `redo`.
/// Throws InputError if the file is not ours, or if the job would change or drop any cell that it should keep.
Stored resume(const Job& job, const std::filesystem::path& file, bool fresh, const std::vector<std::string>& redo,
              Results& results);

/// The same for one of several files, whose runs are added to the others'. A cell that `results` has already is left as
/// it is, and unless `keep_first` it must agree with the file's. Returns how many trials and bisections were so.
std::size_t merge_into(const Job& job, const std::filesystem::path& file, bool keep_first, Results& results);

}  // namespace spinodal::sweep
