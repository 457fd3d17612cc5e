#include "store/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <random>
#include <system_error>
#include <thread>

#include "spinodal/error.hpp"

namespace spinodal::store {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr const char* kPartial = ".partial-";
constexpr std::size_t kPartialDigits = 8;
constexpr mode_t kAnyoneMayWrite = 0666;  // less the umask
constexpr int kMostLinks = 40;

// Ranks outlive a killed launcher by about a second, and the run that is started next should not be refused for that.
constexpr auto kLockRetry = 100ms;
constexpr int kLockAttempts = 20;

[[noreturn]] void throw_errno() { throw std::system_error(errno, std::generic_category()); }

fs::path folder_of(const fs::path& file) { return file.has_parent_path() ? file.parent_path() : "."; }

/// Where a chain of symbolic links ends, whether or not a file is there.
fs::path follow_links(fs::path file) {
  std::error_code ignored;
  for (int link = 0; link < kMostLinks && fs::is_symlink(file, ignored); ++link) {
    file = file.parent_path() / fs::read_symlink(file);
  }
  return file;
}

/// Returns errno, or 0.
int sync_to_disk(const fs::path& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return errno;
  const int error = ::fsync(descriptor) == 0 || errno == EINVAL ? 0 : errno;  // EINVAL: it cannot be synced at all
  ::close(descriptor);
  return error;
}

[[noreturn]] void refuse_output(const fs::path& file, const std::string& reason) {
  throw InputError(fmt::format("cannot write {}: {}; choose another -o", file.string(), reason));
}

void remove_partial_files(const fs::path& file) {
  const std::string prefix = file.filename().string() + kPartial;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_of(file), ignored)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(prefix) && name.size() == prefix.size() + kPartialDigits) fs::remove(entry, ignored);
  }
}

/// False if the previous holder removed the lock file between our opening and our locking it.
bool still_named(int descriptor, const fs::path& path) {
  struct stat opened {};
  struct stat named {};
  return ::fstat(descriptor, &opened) == 0 && ::stat(path.c_str(), &named) == 0 && opened.st_ino == named.st_ino;
}

enum class Locking { granted, refused, unsupported };

Locking outcome(int status) {
  if (status == 0) return Locking::granted;
  return errno == EAGAIN || errno == EACCES ? Locking::refused : Locking::unsupported;
}

/// An fcntl lock, which holds across hosts on GPFS, and an flock, which is all that the first release heeds. NFS makes
/// them one kind, so that ours may refuse each other: hence the flock is tested first, and taken last if it can be.
Locking try_to_lock(int descriptor) {
  const Locking tested = outcome(::flock(descriptor, LOCK_EX | LOCK_NB));
  if (tested == Locking::refused) return tested;
  ::flock(descriptor, LOCK_UN);
  struct flock whole_file {
    .l_type = F_WRLCK, .l_whence = SEEK_SET
  };
  const Locking taken = outcome(::fcntl(descriptor, F_SETLK, &whole_file));
  const Locking retaken = outcome(::flock(descriptor, LOCK_EX | LOCK_NB));
  return taken == Locking::unsupported ? retaken : taken;
}

/// Through the lock's own descriptor, since closing any other one of that file would free an fcntl lock.
void sign(int descriptor) {
  std::array<char, 256> host{};
  ::gethostname(host.data(), host.size() - 1);
  if (::ftruncate(descriptor, 0) == 0) ::dprintf(descriptor, "process %d on %s\n", ::getpid(), host.data());
}

std::string signature(const fs::path& lock) {
  std::string line;
  std::getline(std::ifstream(lock), line);
  return line.empty() ? "" : " (" + line + ")";
}

}  // namespace

void require_writable(const fs::path& file) {
  std::error_code ignored;
  const fs::path target = follow_links(file);
  if (file.empty()) throw InputError("the name of the output file is empty; give one with -o");
  if (fs::is_directory(target, ignored)) refuse_output(file, "it is a folder");
  if (fs::status(folder_of(target), ignored).type() == fs::file_type::not_found) {
    refuse_output(file, fmt::format("the folder {} does not exist", folder_of(target).string()));
  }
  if (fs::exists(target, ignored)) {
    if (!fs::is_regular_file(target, ignored)) refuse_output(file, "it is not a regular file");
    if (::access(target.c_str(), W_OK) != 0) refuse_output(file, std::generic_category().message(errno));
  }
  try {
    const Replacement trial(file);
  } catch (const std::system_error& error) {
    refuse_output(file, error.code().message());
  }
}

Replacement::Replacement(const fs::path& destination)
    : destination_(follow_links(destination)),
      path_(fmt::format("{}{}{:0{}x}", destination_.string(), kPartial, std::random_device()(), kPartialDigits)) {
  // A rename would put a plain file in the place of a device such as /dev/null.
  if (fs::exists(destination_) && !fs::is_regular_file(destination_)) {
    throw std::system_error(std::make_error_code(std::errc::operation_not_supported));
  }
  const int descriptor = ::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, kAnyoneMayWrite);
  if (descriptor < 0) throw_errno();
  ::close(descriptor);
}

Replacement::~Replacement() {
  std::error_code ignored;
  fs::remove(path_, ignored);
}

void Replacement::commit() {
  if (const int error = sync_to_disk(path_)) throw std::system_error(error, std::generic_category());
  std::error_code ignored;
  if (const auto old = fs::status(destination_, ignored); fs::exists(old)) {
    fs::permissions(path_, old.permissions(), ignored);
  }
  if (::rename(path_.c_str(), destination_.c_str()) != 0) throw_errno();
  sync_to_disk(folder_of(destination_));  // if this fails, a power cut brings back the old file, which is whole too
}

fs::path back_up(const fs::path& file) {
  fs::path backup = file.string() + ".bak";
  for (int n = 2; fs::exists(fs::symlink_status(backup)); ++n) backup = fmt::format("{}.bak{}", file.string(), n);
  std::error_code no_link;
  fs::create_hard_link(follow_links(file), backup, no_link);
  if (no_link) {
    Replacement copy(backup);
    fs::copy_file(file, copy.path(), fs::copy_options::overwrite_existing);
    copy.commit();
  }
  return backup;
}

Lock::Lock(const fs::path& file) : path_(follow_links(file).string() + ".lock") {
  require_writable(file);
  for (int attempt = 0; attempt < kLockAttempts; ++attempt) {
    descriptor_ = ::open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, kAnyoneMayWrite);
    if (descriptor_ < 0) refuse_output(path_, std::generic_category().message(errno));
    const Locking locking = try_to_lock(descriptor_);
    if (locking == Locking::unsupported) return;
    if (locking == Locking::granted && still_named(descriptor_, path_)) {
      sign(descriptor_);
      remove_partial_files(follow_links(file));
      return;
    }
    ::close(descriptor_);
    std::this_thread::sleep_for(kLockRetry);
  }
  throw InputError(fmt::format("{} is locked by another run{}; wait for it to end, or choose another -o", file.string(),
                               signature(path_)));
}

Lock::~Lock() {
  if (still_named(descriptor_, path_)) ::unlink(path_.c_str());
  ::close(descriptor_);
}

}  // namespace spinodal::store
