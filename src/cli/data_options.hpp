#pragma once

#include "cli/command.hpp"
#include "spinodal/fit.hpp"

namespace spinodal::cli {

/// What `fit` and `encode` share: data that come in, and a fit that goes out.
class DataOptions {
 public:
  /// These, with the command's own after DATA.
  std::vector<Option> around(const std::vector<Option>& own);

  /// The seed, the threads and the layout. Throws InputError.
  EncodeOptions checked() const;

  /// Refuses an output that is this input, which may be given as FILE:/name.
  void keep(const std::string& input, const char* what) const;

  /// First refuses an output that could not be written. Throws InputError.
  Matrix read() const;

  /// Throws InputError if memory does not hold so many atoms beside the data.
  void check_room(const Matrix& y, Index atoms) const;

  void write(const Fit& fit) const;

  const std::string& output() const { return output_; }

 private:
  std::string data_;
  std::string output_;
  std::string samples_ = "columns";
  std::optional<std::int64_t> seed_;
  std::optional<std::int64_t> threads_;
};

/// Of the data and X together, as this machine's memory holds them during a fit.
double most_entries();

}  // namespace spinodal::cli
