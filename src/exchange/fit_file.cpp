#include "exchange/fit_file.hpp"

#include <fmt/format.h>

#include <array>

#include "exchange/data_file.hpp"
#include "spinodal/error.hpp"
#include "store/reader.hpp"
#include "store/writer.hpp"

namespace spinodal {
namespace {

struct ModelPart {
  const char* name;
  Matrix FitModel::*matrix;
  const char* meaning;
};

constexpr std::array<ModelPart, 5> kModelParts{
    {{"noise", &FitModel::noise, "the standard deviation of each row's noise"},
     {"class_share", &FitModel::share, "the share of the samples in each class"},
     {"X_density", &FitModel::density, "the probability that a coefficient is not 0, by atom and class"},
     {"X_centre", &FitModel::centre, "the mean of a coefficient that is not 0"},
     {"X_deviation", &FitModel::deviation, "the standard deviation of a coefficient that is not 0"}}};

}  // namespace

void write_fit(const std::filesystem::path& file, const Fit& fit, const store::Attributes& origin) {
  store::Writer writer(file);
  writer.attributes("/", origin);
  writer.attributes("/", {{"atoms", std::int64_t{fit.f.cols()}},
                          {"algorithm", fit.algorithm},
                          {"rho", fit.rho},
                          {"delta", fit.delta},
                          {"residual", fit.residual},
                          {"held_out", fit.held_out},
                          {"predicts_nothing", std::int64_t{fit.predicts_nothing}},
                          {"iterations", fit.iterations},
                          {"converged", std::int64_t{fit.converged}}});
  const auto write = [&](const char* name, const Matrix& matrix, const char* meaning) {
    if (!matrix.empty()) writer.matrix(name, matrix, {{"long_name", meaning}});
  };
  write("F", fit.f, "the atoms, one in each column");
  write("X", fit.x, "the coefficients, so that Y is about F X / sqrt(atoms)");
  write("X_offset", fit.x_offset, "the part of each column of X that gives Y's row means");
  write("X_active", fit.active, "the probability that X differs from X_offset");
  write("Z_error", fit.z_error, "the standard deviation of an entry of the data about its estimate");
  write("intercept", fit.intercept, "the rows' means, to be added to F X / sqrt(atoms)");
  for (const ModelPart& part : kModelParts) write(part.name, fit.model.*part.matrix, part.meaning);
  if (!fit.model.share.empty()) {
    writer.attributes("/", {{"scale_shape", fit.model.scale_shape},
                            {"noise_shape", fit.model.noise_shape},
                            {"widening", fit.model.widening},
                            {"positive_codes", std::int64_t{fit.model.positive_codes}}});
  }
  Matrix tried(std::ssize(fit.tried), 2);
  for (Index row = 0; const auto& [atoms, error] : fit.tried) {
    tried(row, 0) = static_cast<double>(atoms);
    tried(row++, 1) = error;
  }
  write("tried", tried, "each number of atoms that was tried, and its held-out error");
  writer.commit();
}

Fit read_dictionary(const std::filesystem::path& file, double most_entries) {
  const store::Reader reader(file);
  const store::Attributes attributes = reader.attributes("/");
  const auto lacks = [&](const std::string& part) {
    return InputError(fmt::format("{} is not from `spinodal fit`: it has no {}", file.string(), part));
  };
  const auto matrix = [&](const std::string& name) {
    if (!reader.has("/" + name)) throw lacks("/" + name);
    return read_data({file, "/" + name}, most_entries);
  };
  const auto attribute = [&]<class T>(const std::string& name, T& target) {
    const auto value = attributes.contains(name) ? store::scalar(attributes.at(name)) : std::nullopt;
    if (!value || !std::holds_alternative<T>(*value)) throw lacks(fmt::format("attribute \"{}\"", name));
    target = std::get<T>(*value);
  };
  Fit fit{.f = matrix("F"), .x_offset = matrix("X_offset")};
  attribute("algorithm", fit.algorithm);
  attribute("rho", fit.rho);
  attribute("delta", fit.delta);
  attribute("residual", fit.residual);
  if (reader.has("/intercept")) fit.intercept = matrix("intercept");
  if (!reader.has("/noise")) {
    fit.x = matrix("X");
    return fit;
  }
  for (const ModelPart& part : kModelParts) fit.model.*part.matrix = matrix(part.name);
  attribute("scale_shape", fit.model.scale_shape);
  attribute("noise_shape", fit.model.noise_shape);
  attribute("widening", fit.model.widening);
  double positive = 0;
  attribute("positive_codes", positive);
  fit.model.positive_codes = positive != 0;
  return fit;
}

}  // namespace spinodal
