#pragma once

#include <costate/hinf.hpp>

#include "support/catch.hpp"

/// Calls `check(trainer)` on each of the trainers that come from the H∞ criterion.
void for_robust_trainers(const auto& model, const costate::hinf::Options& options, const auto& check) {
  namespace hinf = costate::hinf;
  const auto named = [&](auto trainer) {
    INFO(trainer.rule().name);
    check(trainer);
  };
  named(hinf::backprop(model, options));
  named(hinf::second_order(model, options));
  named(hinf::accumulated_newton(model, options));
  named(hinf::newton(model, options));
  named(hinf::finite_memory(model, options));
  named(hinf::full_memory(model, options));
}

/// The same, and Gauss-Newton.
void for_all_trainers(const auto& model, const costate::hinf::Options& options, const auto& check) {
  for_robust_trainers(model, options, check);
  INFO("gauss_newton");
  auto trainer = costate::hinf::gauss_newton(model, options);
  check(trainer);
}

inline Eigen::MatrixXd normal_matrix(costate::Random& random, costate::Index rows, costate::Index columns) {
  Eigen::MatrixXd values(rows, columns);
  for (costate::Index i = 0; i < values.size(); ++i) values(i) = random.normal();
  return values;
}
