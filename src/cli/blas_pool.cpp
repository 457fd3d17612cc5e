// What BLAS must be kept from doing as it is loaded, before main() could tell it anything.
#include <sched.h>

#include <string_view>

#include "numerics/products.hpp"

namespace {

cpu_set_t allowed;
bool confined = false;

/// OpenBLAS starts a thread for each core that the process may use. With a rank on each of a host's 128 cores that is
/// thousands of idle threads, which `ulimit -u` may refuse. So the program is confined to one core while its libraries
/// load, and set_blas_threads() starts the threads that are wanted. OPENBLAS_NUM_THREADS cannot be added this early:
/// the C library has yet to adopt the environment.
void confine() {
  const int core = ::sched_getcpu();
  if (core < 0 || ::sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(core, &one);
  confined = ::sched_setaffinity(0, sizeof one, &one) == 0;
}

/// OpenMP comes with muParser, and with some builds of BLAS. It would pin the main thread, and each that calls BLAS, to
/// the first core, and with it the threads that this one starts.
void forbid_pinning(char** environment) {
  for (; *environment != nullptr; ++environment) {
    for (const char* name : {"OMP_PROC_BIND=", "OMP_PLACES=", "GOMP_CPU_AFFINITY=", "KMP_AFFINITY="}) {
      if (std::string_view(*environment).starts_with(name)) *environment = const_cast<char*>("OMP_PROC_BIND=false");
    }
  }
}

void prepare(int /*argc*/, char** /*argv*/, char** environment) {
  forbid_pinning(environment);
  if (spinodal::blas_starts_threads_on_loading()) confine();
}

// The loader runs .preinit_array before the constructors of shared libraries, and the program's own after them.
[[gnu::used, gnu::section(".preinit_array")]] const auto kBeforeLibraries = &prepare;

[[gnu::constructor]] void release() {
  if (confined) ::sched_setaffinity(0, sizeof allowed, &allowed);
}

}  // namespace
