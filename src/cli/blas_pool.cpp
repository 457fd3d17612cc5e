// As it is loaded, OpenBLAS starts a thread for each core that the process may use. With a rank on each of a host's 128
// cores that is thousands of idle threads, which `ulimit -u` may refuse. So the program is confined to one core while
// its libraries load, and set_blas_threads() starts the threads that are wanted. OPENBLAS_NUM_THREADS cannot be set
// this early: the C library has yet to adopt the environment.
#include <sched.h>

namespace {

cpu_set_t allowed;
bool confined = false;

void confine(int /*argc*/, char** /*argv*/, char** /*environment*/) {
  const int core = ::sched_getcpu();
  if (core < 0 || ::sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(core, &one);
  confined = ::sched_setaffinity(0, sizeof one, &one) == 0;
}

// The loader runs .preinit_array before the constructors of shared libraries, and the program's own after them.
[[gnu::used, gnu::section(".preinit_array")]] const auto kBeforeLibraries = &confine;

[[gnu::constructor]] void release() {
  if (confined) ::sched_setaffinity(0, sizeof allowed, &allowed);
}

}  // namespace
