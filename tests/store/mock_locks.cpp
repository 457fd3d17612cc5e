// Preloaded into a process, this makes locks behave as on the file system that $FILE_SYSTEM names:
//   gpfs  flock holds within a host, and each process is on a host of its own
//   nfs   flock is a lock on all of the file's bytes, which conflicts with those of fcntl
//   none  every lock fails with ENOLCK
#include <fcntl.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>
#include <cstdlib>
#include <string_view>

namespace {

bool is(std::string_view file_system) {
  const char* name = std::getenv("FILE_SYSTEM");
  return name != nullptr && name == file_system;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" int fcntl(int descriptor, int command, ...) {
  va_list arguments;
  va_start(arguments, command);
  void* argument = va_arg(arguments, void*);
  va_end(arguments);
  if (is("none") && (command == F_SETLK || command == F_OFD_SETLK)) {
    errno = ENOLCK;
    return -1;
  }
  return static_cast<int>(::syscall(SYS_fcntl, descriptor, command, argument));
}

extern "C" int flock(int descriptor, int operation) noexcept {
  if (is("gpfs")) return 0;
  struct flock bytes {};
  bytes.l_type = (operation & LOCK_SH) != 0 ? F_RDLCK : F_WRLCK;
  if ((operation & LOCK_UN) != 0) bytes.l_type = F_UNLCK;
  return fcntl(descriptor, F_OFD_SETLK, &bytes);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
