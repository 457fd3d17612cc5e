#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "spinodal/error.hpp"

namespace spinodal::sweep {

/// A value of a TOML document, which knows where it was written.
struct Node {
  enum class Kind { flag, integer, real, text, date, list, table };

  Kind kind = Kind::table;
  std::string name;   ///< its key; an element of a list has the list's
  std::string place;  ///< "sweep.toml:7", or "--set trials.count=4"
  std::int64_t integer = 0;
  double number = 0;  ///< of a flag, an integer or a real
  std::string text;
  std::vector<Node> children;

  bool is_number() const { return kind == Kind::integer || kind == Kind::real; }
  const Node* find(std::string_view key) const;  ///< or null

  /// The value as TOML, on one line.
  std::string toml() const;

  /// `key = value`, cut short if it is long.
  std::string quote() const;

  /// Throws an InputError that begins with the place.
  [[noreturn]] void refuse(std::string_view message) const;

  /// Calls `action`, and puts the place before the message of an InputError.
  template <class Action>
  decltype(auto) blame(const Action& action) const {
    try {
      return action();
    } catch (const InputError& error) {
      refuse(error.what());
    }
  }
};

struct Document {
  Node root;
  std::string text;  ///< with LF line ends and no byte-order mark; written anew if there were overrides
};

/// An override is `dotted.key=VALUE`, where a bare word stands for a string. One that passes through a list of
/// tables applies to each of them. Throws InputError.
Document parse_document(std::string_view text, const std::string& name, std::span<const std::string> overrides);

/// Sets the value at the end of a path of keys, and makes the tables on the way. Throws InputError.
void assign(Node& node, std::span<const std::string> path, const Node& value);

/// The text of a document.
std::string written(const Node& root);

/// A TOML string.
std::string toml_string(std::string_view text);

}  // namespace spinodal::sweep
