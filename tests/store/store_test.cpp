#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif
#include <sys/resource.h>
#include <unistd.h>

#include <boost/test/unit_test.hpp>
#include <cmath>
#include <csignal>
#include <fstream>
#include <iterator>
#include <numeric>

#include "spinodal/error.hpp"
#include "store/files.hpp"
#include "store/reader.hpp"
#include "store/writer.hpp"

namespace spinodal::store {
namespace {

namespace fs = std::filesystem;
using Texts = std::vector<std::string>;

struct Folder {
  fs::path folder = fs::temp_directory_path() / ("spinodal-store-test-" + std::to_string(::getpid()));
  fs::path file = folder / "out.h5";

  Folder() { fs::create_directory(folder); }
  ~Folder() { fs::remove_all(folder); }

  std::ptrdiff_t entries() const { return std::distance(fs::directory_iterator(folder), {}); }
};

auto says(const std::string& part) {
  return [part](const std::exception& error) { return std::string(error.what()).find(part) != std::string::npos; };
}

std::vector<double> ramp(std::size_t size) {
  std::vector<double> values(size);
  std::iota(values.begin(), values.end(), 0.5);
  return values;
}

void write_ramp(const fs::path& file, std::size_t size) {
  Writer writer(file);
  writer.dimension("/", "row", size);
  writer.variable("/", "ramp", {"row"}, ramp(size));
  writer.commit();
}

std::string bytes_of(const fs::path& file) {
  std::ifstream in(file, std::ios::binary);
  return {std::istreambuf_iterator<char>(in), {}};
}

BOOST_FIXTURE_TEST_SUITE(store_files, Folder)

BOOST_AUTO_TEST_CASE(labelled_arrays_come_back_as_written) {
  const Attributes labels{{"count", std::int64_t{1} << 60},   {"empty", ""},         {"eta", HUGE_VAL},
                          {"job", std::string(1 << 20, 'x')}, {"list", ramp(20000)}, {"unicode", "Δ = 1e-4"}};
  const Attributes flags = flag_attributes("status", {{-1, "pending"}, {0, "done"}});
  const std::vector<std::int8_t> status{0, -1, 0, 0, -1, -1};
  Writer writer(file);
  writer.attributes("/", labels);
  writer.coordinate("/trials", "algorithm", Texts{"amp", "k-svd"});
  writer.coordinate("/trials", "atoms", std::vector<std::int64_t>{8, 16, 32});
  writer.dimension("/trials", "step", 100003);
  writer.variable("/trials", "status", {"algorithm", "atoms"}, status, flags);
  writer.variable("/trials", "error", {"atoms", "step"}, ramp(300009));
  writer.variable("/trials", "scalar", {}, ramp(1));
  writer.dimension("/failures", "failure", 0);
  writer.variable("/failures", "message", {"failure"}, Texts{});
  writer.commit();

  const Reader reader(file);
  BOOST_CHECK(reader.attributes("/") == labels);
  BOOST_CHECK(reader.attributes("/trials/status") == flags);
  BOOST_CHECK(std::get<std::string>(flags.at("flag_meanings")) == "pending done");
  BOOST_CHECK(reader.children("/") == (Texts{"failures", "trials"}));
  BOOST_CHECK(reader.dimensions("/trials/error") == (Texts{"atoms", "step"}));
  BOOST_CHECK(reader.dimensions("/trials/atoms") == Texts{"atoms"});
  BOOST_CHECK(reader.shape("/trials/error") == (std::vector<std::size_t>{3, 100003}));
  BOOST_CHECK(reader.values<double>("/trials/error") == ramp(300009));
  BOOST_CHECK(reader.values<double>("/trials/scalar") == ramp(1));
  BOOST_CHECK(reader.values<double>("/trials/atoms") == (std::vector<double>{8, 16, 32}));
  BOOST_CHECK(reader.values<std::int8_t>("/trials/status") == status);
  BOOST_CHECK(reader.values<std::string>("/trials/algorithm") == (Texts{"amp", "k-svd"}));
  BOOST_CHECK(reader.values<std::string>("/failures/message").empty());
  BOOST_CHECK(reader.holds_text("/trials/algorithm") && !reader.holds_text("/trials/atoms"));
  BOOST_CHECK(!reader.has("/theory/rho") && !reader.has("/trials/atoms/more"));
  BOOST_CHECK_EXCEPTION(reader.shape("/theory/rho"), InputError, says("/theory/rho is missing"));
  BOOST_CHECK_EXCEPTION(reader.values<double>("/trials/algorithm"), InputError, says("real numbers"));
  BOOST_CHECK_EXCEPTION(reader.matrix("/trials/atoms"), InputError, says("1-d"));
}

BOOST_AUTO_TEST_CASE(a_matrix_is_stored_row_by_row) {
  Matrix matrix(3, 70);
  for (Index i = 0; i < 3; ++i) {
    for (Index j = 0; j < 70; ++j) matrix(i, j) = 0.5 + static_cast<double>(70 * i + j);
  }
  Writer writer(file);
  writer.matrix("Y", matrix);
  writer.commit();
  BOOST_CHECK(Reader(file).values<double>("/Y") == ramp(210));
  BOOST_CHECK(Reader(file).matrix("/Y") == matrix);
}

BOOST_AUTO_TEST_CASE(bytes_that_are_not_text_are_replaced) {
  Writer writer(file);
  writer.coordinate("/", "message", Texts{std::string("a\0b", 3), "\xff-\xed\xa0\x80-ρ\xce"});
  writer.commit();
  BOOST_CHECK(Reader(file).values<std::string>("/message") == (Texts{"a\uFFFDb", "\uFFFD-\uFFFD\uFFFD\uFFFD-ρ\uFFFD"}));
}

BOOST_AUTO_TEST_CASE(missing_foreign_and_cut_files_are_named_as_such) {
  BOOST_CHECK_EXCEPTION(Reader{file}, InputError, says("No such file"));
  BOOST_CHECK_EXCEPTION(Reader{folder}, InputError, says("is a folder"));
  std::ofstream(file) << "seed = 1\n";
  BOOST_CHECK_EXCEPTION(Reader{file}, InputError, says("is not an HDF5 file"));
  write_ramp(file, 10000);
  fs::resize_file(file, fs::file_size(file) - 1);
  BOOST_CHECK_EXCEPTION(Reader{file}, InputError, says("is damaged"));
}

BOOST_AUTO_TEST_CASE(a_flipped_bit_in_a_small_or_a_large_array_is_noticed) {
  for (const std::size_t size : {10, 100000}) {
    write_ramp(file, size);
    std::string bytes = bytes_of(file);
    const std::vector<double> known{6.5, 7.5};
    bytes.at(bytes.find(std::string(reinterpret_cast<const char*>(known.data()), 16))) ^= 1;
    std::ofstream(file, std::ios::binary) << bytes;
    BOOST_CHECK_EXCEPTION(Reader(file).values<double>("/ramp"), InputError, says("is damaged"));
  }
}

BOOST_AUTO_TEST_CASE(a_failed_or_abandoned_write_leaves_the_old_file_and_nothing_else) {
  write_ramp(file, 10);
  const std::string before = bytes_of(file);
  Writer(file).dimension("/", "row", 3);

#ifdef __SANITIZE_ADDRESS__
  const __lsan::ScopedDisabler unchecked;  // HDF5 keeps a buffer of each file that it fails to close
#endif
  rlimit usual{};
  ::getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{.rlim_cur = 4096, .rlim_max = usual.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  for (const std::size_t size : {1000, 10000, 1000000}) {  // fails on closing the file, the array, and on writing it
    std::string message;
    ::setrlimit(RLIMIT_FSIZE, &small);
    try {
      write_ramp(file, size);
    } catch (const std::runtime_error& error) {
      message = error.what();
    }
    ::setrlimit(RLIMIT_FSIZE, &usual);
    BOOST_TEST(message == "cannot write " + file.string() + ": File too large");
  }
  BOOST_CHECK(bytes_of(file) == before);
  BOOST_TEST(entries() == 1);
}

BOOST_AUTO_TEST_CASE(a_rewrite_keeps_links_permissions_and_backups) {
  const fs::path link = folder / "link.h5";
  fs::create_symlink("out.h5", link);
  write_ramp(link, 1);
  fs::permissions(file, fs::perms::owner_read | fs::perms::owner_write);
  const fs::path first = back_up(link);
  write_ramp(link, 2);
  const fs::path second = back_up(link);
  write_ramp(link, 3);
  BOOST_CHECK(fs::is_symlink(link));
  BOOST_CHECK(fs::status(file).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  BOOST_CHECK(Reader(first).values<double>("/ramp") == ramp(1));
  BOOST_CHECK(Reader(second).values<double>("/ramp") == ramp(2));
  BOOST_CHECK(Reader(file).values<double>("/ramp") == ramp(3));
}

BOOST_AUTO_TEST_CASE(an_unwritable_output_is_bad_input) {
  BOOST_CHECK_EXCEPTION(require_writable(folder / "absent" / "out.h5"), InputError, says("does not exist"));
  BOOST_CHECK_EXCEPTION(require_writable(folder), InputError, says("is a folder"));
  BOOST_CHECK_EXCEPTION(require_writable(folder / std::string(300, 'x')), InputError, says("too long"));
  require_writable(file);
  BOOST_TEST(entries() == 0);
}

BOOST_AUTO_TEST_CASE(a_lock_has_one_holder_and_clears_up_after_a_dead_one) {
  std::ofstream(folder / "out.h5.lock") << "process 1 on elsewhere\n";
  std::ofstream(folder / "out.h5.partial-0123abcd") << "half a file";
  {
    const Lock lock(file);
    BOOST_CHECK_EXCEPTION(Lock{file}, InputError, says("process " + std::to_string(::getpid())));
  }
  BOOST_TEST(entries() == 0);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace spinodal::store
