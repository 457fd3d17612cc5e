#pragma once

#include <filesystem>

namespace spinodal::store {

/// Throws an InputError, with the reason, unless a Writer could make or replace `file`. Leaves nothing behind.
void require_writable(const std::filesystem::path& file);

/// A new, empty file beside a destination, which it can replace in one step. Is removed if it never does.
/// Failures throw std::system_error.
class Replacement {
 public:
  explicit Replacement(const std::filesystem::path& destination);
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;
  ~Replacement();

  const std::filesystem::path& path() const { return path_; }

  /// Syncs the file and renames it over the destination, or what that links to, whose permissions it takes.
  void commit();

 private:
  std::filesystem::path destination_;
  std::filesystem::path path_;
};

/// Keeps the present contents of `file` as FILE.bak, or FILE.bak2 and so on if that is taken, and returns that name.
/// `file` stays in place, so it is never absent if the run is killed before its next save.
std::filesystem::path back_up(const std::filesystem::path& file);

/// The sole right to write a file, held through FILE.lock. The system frees it when the process dies, so a lock file
/// that is left behind blocks nobody. On a file system without locks it is always granted.
class Lock {
 public:
  /// Throws an InputError that names the holder if there is one, or the reason if `file` cannot be written.
  /// Removes the unfinished replacements that a killed holder left.
  explicit Lock(const std::filesystem::path& file);
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock();

 private:
  std::filesystem::path path_;
  int descriptor_ = -1;
};

}  // namespace spinodal::store
