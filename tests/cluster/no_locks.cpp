// Preloaded into a run, this makes every file system answer as Lustre does when it is mounted without locks.
#include <cerrno>

extern "C" int flock(int /*descriptor*/, int /*operation*/) {
  errno = ENOSYS;
  return -1;
}
