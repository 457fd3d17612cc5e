#include "sweep/job/document.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cctype>

namespace spinodal::sweep {
namespace {

constexpr std::size_t kQuoteLength = 70;

std::string shortened(std::string text) {
  if (text.size() <= kQuoteLength) return text;
  std::size_t end = kQuoteLength;
  while ((text[end] & 0xC0) == 0x80) --end;  // not within a UTF-8 character
  return text.substr(0, end) + "...";
}

bool is_bare(std::string_view word) {
  return !word.empty() &&
         std::ranges::all_of(word, [](unsigned char c) { return std::isalnum(c) || c == '_' || c == '-'; });
}

std::string toml_key(const std::string& key) { return is_bare(key) ? key : toml_string(key); }

/// Names the place of a line: a file's name and the line's number, or the whole of an override.
struct Origin {
  std::string name;
  bool has_lines = true;

  std::string at(const toml::source_region& region) const {
    return has_lines ? fmt::format("{}:{}", name, region.begin.line) : name;
  }
};

Node convert(const toml::node& from, std::string name, std::string place, const Origin& origin) {
  Node node{.kind = Node::Kind::date, .name = std::move(name), .place = std::move(place)};
  if (const auto* table = from.as_table()) {
    node.kind = Node::Kind::table;
    std::vector<std::pair<const toml::key*, const toml::node*>> entries;
    for (const auto& entry : *table) entries.emplace_back(&entry.first, &entry.second);
    std::ranges::stable_sort(entries, [](auto a, auto b) { return a.first->source().begin < b.first->source().begin; });
    for (const auto& [key, value] : entries) {
      node.children.push_back(convert(*value, std::string(key->str()), origin.at(key->source()), origin));
    }
  } else if (const auto* array = from.as_array()) {
    node.kind = Node::Kind::list;
    for (const toml::node& item : *array) {
      node.children.push_back(convert(item, node.name, origin.at(item.source()), origin));
    }
  } else if (const auto* integer = from.as_integer()) {
    node.kind = Node::Kind::integer;
    node.integer = integer->get();
    node.number = static_cast<double>(node.integer);
  } else if (const auto* real = from.as_floating_point()) {
    node.kind = Node::Kind::real;
    node.number = real->get() == 0 ? 0 : real->get();  // -0.0 is 0
  } else if (const auto* flag = from.as_boolean()) {
    node.kind = Node::Kind::flag;
    node.number = flag->get() ? 1 : 0;
  } else if (const auto* text = from.as_string()) {
    node.kind = Node::Kind::text;
    node.text = text->get();
  }
  return node;
}

std::string line_of(std::string_view text, std::size_t number) {
  for (; number > 1 && text.find('\n') != std::string_view::npos; --number) text.remove_prefix(text.find('\n') + 1);
  return std::string(text.substr(0, text.find('\n')));
}

const char* syntax_advice(std::string_view line) {
  const std::string_view code = line.substr(0, line.find('#'));
  if (std::ranges::any_of(code, [](unsigned char c) { return c > 0x7F; })) {
    return "This line has a character outside ASCII, such as a no-break space, a curly quote, a long minus or a Greek "
           "letter; type it again with plain ones";
  }
  return "A job is TOML, saved as UTF-8: write numbers as 0.5, 1e-4 or inf, flags as true or false, words in "
         "\"quotes\" "
         "and lists as [1, 2], and give each key once";
}

std::string normalised(std::string_view text, const std::string& name) {
  if (text.find('\0') != std::string_view::npos) {
    throw InputError(fmt::format("{} is UTF-16 or is not text at all; a job is a TOML file, saved as UTF-8", name));
  }
  if (constexpr std::string_view kMark = "\xEF\xBB\xBF"; text.starts_with(kMark)) text.remove_prefix(kMark.size());
  std::string clean;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i, 2) != "\r\n") clean += text[i] == '\r' ? '\n' : text[i];
  }
  return clean;
}

Node parse_file_text(const std::string& text, const std::string& name) {
  const Origin origin{name};
  try {
    return convert(toml::parse(text), "", name, origin);
  } catch (const toml::parse_error& error) {
    const std::string line = line_of(text, error.source().begin.line);
    throw InputError(fmt::format("{}: {}\n  {}\n{}", origin.at(error.source()), error.description(), shortened(line),
                                 syntax_advice(line)));
  }
}

/// The keys of a dotted path, and the value at its end.
struct Override {
  std::vector<std::string> path;
  Node value;
};

/// A shell removes the quotes from activation="sign" and pi="2*alpha".
std::string with_quotes(const std::string& assignment) {
  const std::size_t start = assignment.find('=') + 1;
  const std::string value = assignment.substr(start);
  const bool is_word = start > 0 && is_bare(value) && std::isalpha(static_cast<unsigned char>(value.front()));
  const bool is_formula = start > 0 && value.find_first_of("+-*/^(") != std::string::npos &&
                          value.find_first_of("[]{}\"'\n") == std::string::npos;
  return is_word || is_formula ? assignment.substr(0, start) + toml_string(value) : assignment;
}

toml::table parse_assignment(const std::string& assignment) {
  try {
    return toml::parse(assignment);
  } catch (const toml::parse_error&) {
    return toml::parse(with_quotes(assignment));
  }
}

Override parse_override(const std::string& assignment) {
  const Origin origin{"--set " + shortened(assignment), false};
  const auto refusal = [&](std::string_view cause) {
    return InputError(fmt::format(
        R"({}: this is not KEY=VALUE with a TOML value ({}); write --set model.rho=0.2 or --set 'trials.algorithm=["amp"]')",
        origin.name, cause));
  };
  toml::table parsed;
  try {
    parsed = parse_assignment(assignment);
  } catch (const toml::parse_error& error) {
    throw refusal(error.description());
  }
  Override found;
  const toml::node* node = &parsed;
  for (const toml::table* table = &parsed; table && !table->is_inline(); table = node->as_table()) {
    if (table->size() != 1) throw refusal("it must set one key");
    found.path.emplace_back(table->cbegin()->first.str());
    node = table->get(found.path.back());
  }
  found.value = convert(*node, found.path.back(), origin.name, origin);
  return found;
}

bool is_list_of_tables(const Node& node) {
  return node.kind == Node::Kind::list && !node.children.empty() &&
         std::ranges::all_of(node.children, [](const Node& item) { return item.kind == Node::Kind::table; });
}

std::string entry(const Node& node) { return fmt::format("{} = {}", toml_key(node.name), node.toml()); }

std::string section(const std::string& header, const Node& table) {
  std::string text = "\n" + header + "\n";
  for (const Node& child : table.children) text += entry(child) + "\n";
  return text;
}

}  // namespace

void assign(Node& node, std::span<const std::string> path, const Node& value) {
  if (path.empty()) {
    node = value;
  } else if (is_list_of_tables(node)) {
    for (Node& table : node.children) assign(table, path, value);
  } else if (node.kind != Node::Kind::table) {
    value.refuse(fmt::format("{} is not a table, so it has no key \"{}\"; set the whole of it", node.quote(), path[0]));
  } else {
    if (!node.find(path[0])) node.children.push_back({.name = path[0], .place = value.place});
    assign(*std::ranges::find(node.children, path[0], &Node::name), path.subspan(1), value);
  }
}

std::string written(const Node& root) {
  std::string keys;
  std::string tables;
  for (const Node& child : root.children) {
    if (child.kind == Node::Kind::table) {
      tables += section(fmt::format("[{}]", toml_key(child.name)), child);
    } else if (is_list_of_tables(child)) {
      for (const Node& table : child.children) tables += section(fmt::format("[[{}]]", toml_key(child.name)), table);
    } else {
      keys += entry(child) + "\n";
    }
  }
  return keys + tables;
}

const Node* Node::find(std::string_view key) const {
  const auto found = std::ranges::find(children, key, &Node::name);
  return found == children.end() ? nullptr : &*found;
}

std::string Node::toml() const {
  std::string items;
  for (const Node& child : children) {
    items += (items.empty() ? "" : ", ") + (kind == Kind::table ? entry(child) : child.toml());
  }
  switch (kind) {
    case Kind::flag:
      return number != 0 ? "true" : "false";
    case Kind::integer:
      return fmt::format("{}", integer);
    case Kind::real:
      return fmt::format("{}", number);
    case Kind::text:
      return toml_string(text);
    case Kind::list:
      return "[" + items + "]";
    case Kind::table:
      return "{ " + items + " }";
    default:
      return "a date or time";
  }
}

std::string Node::quote() const { return shortened(entry(*this)); }

void Node::refuse(std::string_view message) const { throw InputError(fmt::format("{}: {}", place, message)); }

Document parse_document(std::string_view text, const std::string& name, std::span<const std::string> overrides) {
  Document document{.text = normalised(text, name)};
  document.root = parse_file_text(document.text, name);
  for (const std::string& assignment : overrides) {
    const Override change = parse_override(assignment);
    assign(document.root, change.path, change.value);
  }
  if (!overrides.empty()) document.text = written(document.root);
  return document;
}

std::string toml_string(std::string_view text) {
  std::string result = "\"";
  for (const char c : text) {
    if (std::iscntrl(static_cast<unsigned char>(c))) {
      result += fmt::format("\\u{:04X}", static_cast<int>(c));
    } else {
      if (c == '"' || c == '\\') result += '\\';
      result += c;
    }
  }
  return result + "\"";
}

}  // namespace spinodal::sweep
