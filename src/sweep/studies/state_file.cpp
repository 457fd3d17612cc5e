#include "sweep/studies/state_file.hpp"

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "store/files.hpp"

namespace spinodal::sweep {
namespace {

namespace fs = std::filesystem;

constexpr std::streamsize kBlockBytes = 1 << 18;

/// Of the first so many bytes of a file.
std::size_t hash_of(const fs::path& file, std::streamsize size) {
  std::ifstream in(file, std::ios::binary);
  std::string block(kBlockBytes, '\0');
  std::size_t hash = 0;
  for (; size > 0 && in.read(block.data(), std::min(size, kBlockBytes)).gcount() > 0; size -= in.gcount()) {
    hash = 31 * hash + std::hash<std::string_view>()({block.data(), static_cast<std::size_t>(in.gcount())});
  }
  return hash;
}

/// A state is the program's memory, whose layout any change of the code or the compiler may alter.
std::size_t fingerprint(const std::string& conditions) {
  static const std::size_t program = hash_of("/proc/self/exe", std::numeric_limits<std::streamsize>::max());
  return program ^ std::hash<std::string>()(conditions);
}

}  // namespace

void save_state(const fs::path& file, const TaskProgress& progress, const std::string& conditions,
                const Persist& state) {
  store::Replacement replacement(file);
  std::ofstream out(replacement.path(), std::ios::binary);
  Archive archive([&](const char* data, std::streamsize size) { out.write(data, size); });
  progress.write(out);
  std::size_t hash = fingerprint(conditions);
  archive(hash);
  state(archive);
  hash = hash_of(replacement.path(), out.flush().tellp());
  archive(hash);
  out.close();
  if (!out) throw std::system_error(errno, std::generic_category());
  replacement.commit();
}

Loading load_state(const fs::path& file, const std::string& conditions, const Persist& state) {
  std::ifstream in(file, std::ios::binary);
  if (!in) return Loading::missing;
  Archive archive([&](char* data, std::streamsize size) { in.read(data, size); });
  std::size_t hash = 0;
  const std::streamsize size = in.seekg(-std::streamoff{sizeof hash}, std::ios::end).tellg();
  archive(hash);
  if (!in || hash != hash_of(file, size) || !TaskProgress::read(in.seekg(0))) return Loading::damaged;
  archive(hash);
  if (hash != fingerprint(conditions)) return Loading::outdated;
  in.exceptions(std::ios::failbit | std::ios::badbit);
  state(archive);
  return Loading::done;
}

double state_bytes(const Persist& state) {
  double total = 0;
  Archive archive([&](const char* /*data*/, std::streamsize size) { total += static_cast<double>(size); });
  state(archive);
  return total;
}

}  // namespace spinodal::sweep
