#include "sweep/job/job_algorithms.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "exchange/external.hpp"
#include "model/keys.hpp"
#include "sweep/job/fields.hpp"
#include "sweep/job/job_model.hpp"

namespace spinodal::sweep {
namespace {

constexpr std::string_view kExternal = "external";

/// A name becomes part of an attribute's name, of which netCDF allows 256 bytes; one byte may take three there.
constexpr std::size_t kLongestName = 80;

void check_name(const Node& table) {
  const std::string& name = table.name;
  const bool printable = std::ranges::none_of(name, [](unsigned char c) { return std::iscntrl(c); });
  if (name.empty() || name.size() > kLongestName || !printable) {
    table.refuse(fmt::format("an algorithm's name must have 1 to {} bytes and no control character", kLongestName));
  }
}

Method read_method(const Node& table, const std::string& title) {
  std::vector<std::string> names{std::string(kExternal)};
  for (const Method& method : built_in_methods()) names.push_back(method.name);
  const Node* given = table.find("method");
  const std::string name = given ? read_text(*given) : table.name;
  if (name == kExternal) return external_method({});
  if (std::ranges::find(names, name) != names.end()) return find_method(name);
  if (given) given->refuse(fmt::format("unknown method {} in {}; {}", toml_string(name), title, suggest(name, names)));
  table.refuse(fmt::format("{} is not a built-in algorithm, so it needs a line such as method = \"amp\"; or {}", title,
                           suggest(name, names)));
}

Assignments read_assume(const Node& table, std::size_t hidden_layers) {
  const ModelNodes nodes = model_nodes(table, "assume = { rho = 0.3 }");
  if (hidden_layers_of(nodes) > hidden_layers) table.refuse("assume speaks of a layer that [model] does not have");
  Assignments assume;
  for (const auto& [name, node] : nodes) assume[name] = read_value(*node, model_key(name));
  return assume;
}

/// The settings whose names begin with `prefix`. A dot in a name is a table in the job. `known` may stand there too.
void read_settings(const Node& table, const std::string& title, const std::string& prefix, const Method& method,
                   std::vector<std::string> known, Assignments& settings) {
  const std::size_t others = known.size();
  for (const Key& key : method.keys) {
    if (!key.name.starts_with(prefix)) continue;
    const std::string word = key.name.substr(prefix.size(), key.name.find('.', prefix.size()) - prefix.size());
    if (std::ranges::find(known, word) == known.end()) known.push_back(word);
  }
  require_keys(table, "[" + title + "]", known);
  for (const std::string& word : std::span(known).subspan(others)) {
    const Node* node = table.find(word);
    if (!node) continue;
    if (const auto key = std::ranges::find(method.keys, prefix + word, &Key::name); key != method.keys.end()) {
      settings[key->name] = read_value(*node, *key);
    } else {
      read_settings(*node, fmt::format("{}.{}", title, word), prefix + word + ".", method, {}, settings);
    }
  }
}

JobAlgorithm read_algorithm(const Node& table, std::size_t hidden_layers) {
  check_name(table);
  if (table.kind != Node::Kind::table) table.refuse(table.quote() + " must stand in a table such as [algorithms.amp]");
  const std::string title = fmt::format("[algorithms.{}]", table.name);
  const Method method = read_method(table, title);
  const bool external = method.name == kExternal;

  std::vector<std::string> known{"method", "assume"};
  if (external) known.emplace_back("command");
  Assignments settings;
  read_settings(table, "algorithms." + table.name, "", method, known, settings);
  const Node* assume = table.find("assume");
  const Assignments assumed = assume ? read_assume(*assume, hidden_layers) : Assignments{};
  JobAlgorithm result{.algorithm = table.blame([&] { return configure(method, settings, assumed); })};
  if (external) {
    constexpr std::string_view kExample = R"(command = ["python3", "my_learner.py"])";
    const Node& command = required(table, title, "command", kExample);
    if (command.kind != Node::Kind::list) {
      command.refuse(
          fmt::format("{} must be a list of words, as in {}; no shell splits it", command.quote(), kExample));
    }
    for (const Node* word : read_texts(command)) result.command.push_back(word->text);
    result.place = command.place;
  }
  return result;
}

}  // namespace

std::map<std::string, JobAlgorithm> read_algorithms(const Node* tables, std::size_t hidden_layers) {
  std::map<std::string, JobAlgorithm> algorithms;
  for (const Method& method : built_in_methods()) algorithms[method.name] = {.algorithm = configure(method)};
  if (!tables) return algorithms;
  if (tables->kind != Node::Kind::table) tables->refuse(tables->quote() + " must be tables such as [algorithms.amp]");
  for (const Node& table : tables->children) algorithms[table.name] = read_algorithm(table, hidden_layers);
  return algorithms;
}

void attach_program(JobAlgorithm& external, const std::vector<std::string>& words, const std::string& revision) {
  external.located = words;
  external.algorithm.method = external_method({.words = words, .revision = revision});
}

std::string settings_text(const JobAlgorithm& algorithm) {
  const auto& [method, settings, assume] = algorithm.algorithm;
  std::string text = fmt::format("method = {}\n", toml_string(method.name));
  for (const Key& key : method.keys) {
    const Value& value = settings.at(key.name);
    const char* flag = value == Value(0.0) ? "false" : "true";
    text += fmt::format("{} = {}\n", key.name, key.kind == Key::Kind::flag ? flag : to_text(value));
  }
  for (const auto& [name, value] : assume) text += fmt::format("assume.{} = {}\n", name, to_text(value));
  std::string words;
  for (const std::string& word : algorithm.command) words += (words.empty() ? "" : ", ") + toml_string(word);
  return words.empty() ? text : text + fmt::format("command = [{}]\n", words);
}

}  // namespace spinodal::sweep
