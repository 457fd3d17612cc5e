#include <fmt/format.h>

#include <memory>

#include "cli/command.hpp"
#include "cli/data_options.hpp"
#include "exchange/fit_file.hpp"
#include "spinodal/fit.hpp"

namespace spinodal::cli {
namespace {

constexpr const char* kFooter = R"(Example:
  spinodal encode new.npy --dictionary atoms.h5 -o codes.h5)";

struct Arguments {
  DataOptions data;
  std::string dictionary;
};

int run(const Arguments& arguments) {
  const EncodeOptions options = arguments.data.checked();
  arguments.data.keep(arguments.dictionary, "dictionary");
  const Fit dictionary = read_dictionary(arguments.dictionary, most_entries());
  const Matrix y = arguments.data.read();
  arguments.data.check_room(y, dictionary.f.cols());
  const Fit result = encode(y, dictionary, options);
  arguments.data.write(result);
  fmt::print("{}: {} samples coded with {} atoms; residual {:.3g} of the data's power\n", arguments.data.output(),
             result.x.cols(), result.f.cols(), result.residual);
  return kDone;
}

}  // namespace

Command encode_command() {
  const auto arguments = std::make_shared<Arguments>();
  return {.name = "encode",
          .summary = "Code new samples with the atoms, noise and prior of a fit",
          .footer = kFooter,
          .options = arguments->data.around({{"--dictionary", "A file that fit wrote", &arguments->dictionary, true}}),
          .run = [arguments] { return run(*arguments); }};
}

}  // namespace spinodal::cli
