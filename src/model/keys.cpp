#include "model/keys.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "model/activation.hpp"
#include "model/law.hpp"
#include "spinodal/error.hpp"

namespace spinodal {
namespace {

constexpr Range kUncertainty{0, kInfinity, true, true};
constexpr Range kProbability{0, 1, true, true};

/// A key and the member of Owner that holds it. The member's initial value is the key's default.
template <class Owner>
struct Field {
  Field(const char* name, double Owner::*member, Range range, const char* help)
      : key{.name = name, .help = help, .range = range}, number(member) {
    if (const double fallback = Owner{}.*member; !std::isnan(fallback)) key.fallback = fallback;
  }

  Field(const char* name, std::string Owner::*member, const std::vector<std::string>& choices, const char* help)
      : key{.name = name, .help = help, .kind = Key::Kind::choice, .fallback = Owner{}.*member, .choices = choices},
        choice(member) {}

  Value read(const Owner& owner) const { return number ? Value(owner.*number) : Value(owner.*choice); }

  void write(Owner& owner, const Value& value) const {
    if (number) {
      owner.*number = std::get<double>(value) + 0.0;  // -0 becomes 0, so that both name the same instance
    } else {
      owner.*choice = std::get<std::string>(value);
    }
  }

  Key key;
  double Owner::*number = nullptr;
  std::string Owner::*choice = nullptr;
};

const std::vector<Field<Parameters>>& fields() {
  using P = Parameters;
  static const std::vector<Field<P>> table{
      {"alpha", &P::alpha, kPositive, "rows of Y per atom, N/R"},
      {"rho", &P::rho, kShare, "share of non-zero entries of X"},
      {"delta", &P::delta, kNonNegative, "noise variance"},
      {"eta", &P::eta, kUncertainty, "uncertainty of the student's copy of F; 0 is a known matrix"},
      {"observed", &P::observed, kShare, "share of Y that is seen"},
      {"x_prior", &P::x_prior, law_names(), "law of the non-zero entries of X"},
      {"f_prior", &P::f_prior, {"gaussian", "binary"}, "law of the non-zero entries of F"},
      {"f_rho", &P::f_rho, kShare, "share of non-zero entries of F"},
      {"x_mean", &P::x_mean, Range{}, "mean of the Gaussian part of X"},
      {"activation", &P::activation, activation_names(), "the function g, applied after the noise"},
      {"outliers", &P::outliers, {"entries", "rows"}, "what has another noise variance"},
      {"outlier_share", &P::outlier_share, kProbability, "share of outlying entries or rows"},
      {"outlier_delta", &P::outlier_delta, kNonNegative, "noise variance of the outliers"},
      {"pi", &P::pi, kPositive, "samples per atom, P/R"},
  };
  return table;
}

const std::vector<Field<LayerParameters>>& layer_fields() {
  using L = LayerParameters;
  static const std::vector<Field<L>> table{
      {"width", &L::width, kPositive, "size of the hidden layer's output over R"},
      {"activation", &L::activation, activation_names(), "activation of the hidden layer"},
      {"delta", &L::delta, kNonNegative, "noise variance in the hidden layer"},
      {"eta", &L::eta, kUncertainty, "uncertainty of the student's copy of the hidden layer's matrix"},
  };
  return table;
}

Key layer_key(std::size_t layer, const Field<LayerParameters>& field, char separator = '_') {
  Key key = field.key;
  key.name = fmt::format("layer{}{}{}", layer + 2, separator, key.name);
  return key;
}

/// Where a name leads: to a field of the model, or to one of a hidden layer.
struct Place {
  Key key;
  const Field<Parameters>* field = nullptr;
  const Field<LayerParameters>* layer_field = nullptr;
  std::size_t layer = 0;
};

const Place& locate(std::string_view name) {
  static const auto places = [] {
    std::unordered_map<std::string, Place> all;
    for (const auto& field : fields()) all[field.key.name] = {field.key, &field};
    for (std::size_t layer = 0; layer < kMaxHiddenLayers; ++layer) {
      for (const auto& field : layer_fields()) {
        for (const char separator : {'_', '.'}) {
          all[layer_key(layer, field, separator).name] = {layer_key(layer, field), nullptr, &field, layer};
        }
      }
    }
    return all;
  }();
  if (const auto found = places.find(std::string(name)); found != places.end()) return found->second;
  std::vector<Key> usual = model_keys();
  for (const auto& field : layer_fields()) usual.push_back(layer_key(0, field, '.'));
  return places.at(find_key(usual, name, "[model]").name);  // throws, with the nearest name
}

void check_given(const Key& key, const Value& value, std::span<const std::string> may_lack) {
  const auto* number = std::get_if<double>(&value);
  if (number == nullptr || !std::isnan(*number) || key.fallback) return check(key, value);
  if (std::ranges::any_of(may_lack, [&](const std::string& name) { return model_key(name).name == key.name; })) return;
  throw InputError(fmt::format("{} is missing ({}); give it a value in {}", key.name, key.help, key.range.text()));
}

}  // namespace

std::vector<Key> model_keys(std::size_t hidden_layers) {
  std::vector<Key> keys;
  for (const auto& field : fields()) keys.push_back(field.key);
  for (std::size_t layer = 0; layer < hidden_layers; ++layer) {
    for (const auto& field : layer_fields()) keys.insert(keys.end() - 1, layer_key(layer, field));
  }
  return keys;
}

const Key& model_key(std::string_view name) { return locate(name).key; }

Value get(const Parameters& parameters, std::string_view name) {
  const Place& place = locate(name);
  if (place.field) return place.field->read(parameters);
  return place.layer_field->read(place.layer < parameters.layers.size() ? parameters.layers[place.layer]
                                                                        : LayerParameters{});
}

void set(Parameters& parameters, std::string_view name, const Value& value) {
  const Place& place = locate(name);
  check(place.key, value);
  if (place.field) return place.field->write(parameters, value);
  parameters.layers.resize(std::max(parameters.layers.size(), place.layer + 1));
  place.layer_field->write(parameters.layers[place.layer], value);
}

Parameters with(Parameters parameters, const Assignments& changes) {
  for (const auto& [name, value] : changes) set(parameters, name, value);
  return parameters;
}

Assignments parse_assignments(std::span<const std::string> words, const std::function<Key(std::string_view)>& key_of) {
  Assignments assignments;
  for (const std::string_view word : words) {
    const std::size_t equals = word.find('=');
    if (equals == std::string_view::npos) {
      throw InputError(fmt::format("\"{}\" is not KEY=VALUE; write it without spaces, as in rho=0.2", word));
    }
    const Key key = key_of(word.substr(0, equals));
    if (!assignments.emplace(key.name, parse_value(key, word.substr(equals + 1))).second) {
      throw InputError(fmt::format("{} is given twice; keep one", key.name));
    }
  }
  return assignments;
}

Parameters validated(Parameters parameters, std::span<const std::string> may_lack) {
  if (parameters.layers.size() > kMaxHiddenLayers) {
    throw InputError(
        fmt::format("{} hidden layers are more than the limit of {}", parameters.layers.size(), kMaxHiddenLayers));
  }
  if (known_matrix(parameters) && std::isnan(parameters.pi)) parameters.pi = 1;
  for (const auto& field : fields()) check_given(field.key, field.read(parameters), may_lack);
  for (std::size_t layer = 0; layer < parameters.layers.size(); ++layer) {
    for (const auto& field : layer_fields()) {
      check_given(layer_key(layer, field), field.read(parameters.layers[layer]), may_lack);
    }
  }
  if (parameters.x_mean != 0 && parameters.x_prior != "gaussian") {
    throw InputError(fmt::format(R"(x_mean = {} needs x_prior = "gaussian", not "{}"; remove one of them)",
                                 parameters.x_mean, parameters.x_prior));
  }
  return parameters;
}

bool known_matrix(const Parameters& parameters) {
  return parameters.eta == 0 &&
         std::ranges::all_of(parameters.layers, [](const LayerParameters& layer) { return layer.eta == 0; });
}

bool rotation_free(const Parameters& parameters, std::size_t matrix) {
  const std::vector<LayerParameters>& layers = parameters.layers;
  const bool gaussian_f = matrix > 0 || (parameters.f_prior == "gaussian" && parameters.f_rho == 1);
  if (!gaussian_f || std::isfinite(matrix == 0 ? parameters.eta : layers[matrix - 1].eta)) return false;
  if (matrix < layers.size()) return Activation(layers[matrix].activation).linear() && std::isinf(layers[matrix].eta);
  return parameters.x_prior == "gaussian" && parameters.rho == 1;
}

std::string model_keys_help() {
  std::string help;
  for (const Key& key : model_keys(1)) {
    const std::string values =
        key.kind == Key::Kind::choice ? fmt::to_string(fmt::join(key.choices, ", ")) : key.range.text();
    help += fmt::format("  {:<19}{}: {}{}\n", key.name, key.help, values,
                        key.fallback ? "; default " + to_text(*key.fallback) : "");
  }
  return help;
}

}  // namespace spinodal
