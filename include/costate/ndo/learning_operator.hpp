#pragma once

#include <memory>

#include <Eigen/SVD>
#include <costate/model/network_derivatives.hpp>
#include <costate/ndo/examples.hpp>
#include <costate/sweep/sweep.hpp>

// Seong and Widrow's account of what a network can learn from one trajectory.

namespace costate::ndo {

/// Gwᵀ, which turns a trajectory's information δu = (δu[0], ..., δu[N - 1]) into a change of the weights,
/// ΔW = -μ Gwᵀ δu. Each subspace is given by orthonormal columns.
struct LearningOperator {
  [[nodiscard]] bool has_full_column_rank() const { return rank == matrix.cols(); }

  Eigen::MatrixXd matrix;  ///< a row for each weight, and a column for each control of each step
  Eigen::VectorXd singular_values;
  Index rank = 0;                ///< singular values above the rounding of the policy's precision
  Eigen::MatrixXd receiving;     ///< the information that reaches the weights: the row space
  Eigen::MatrixXd blocking;      ///< the information that is lost: the null space
  Eigen::MatrixXd memorising;    ///< the changes that the weights can make: the column space
  Eigen::MatrixXd uninfluenced;  ///< those that they cannot: the left null space
};

/// (∂g/∂x)ᵀ, the information time shift operator: it carries δu[k] into λ[k], and so back to earlier steps.
template <TrainablePolicy Policy>
[[nodiscard]] Matrix<double, Policy::states, Policy::controls> time_shift_operator(
    const Policy& policy, const Values<Policy::states>& x, const Context<double, Policy::reference_size>& at = {}) {
  using S = typename Policy::Scalar;
  const auto control = [&]<Number T>(const Vector<T, Policy::states>& state) {
    return policy.limits.clamp(policy.demand(state, policy.model(policy.scaled_features(state, at.template as<T>()))));
  };
  return jacobian(control, convert<S>(x.vector)).transpose().template cast<double>();
}

/// The learning operator along the closed-loop trajectory of a scenario.
template <ControlProblem P, TrainablePolicy Policy, std::same_as<typename P::ScenarioType> Drawn>
Result<LearningOperator> learning_operator(const P& problem, const Policy& policy, const Drawn& scenario) {
  using S = typename Policy::Scalar;
  using Model = typename Policy::ModelType;
  using Dense = Matrix<std::enable_if_t<Real<S>, double>, Dynamic, Dynamic>;  // instantiated only when called
  constexpr int m = P::controls;
  const Index information = Index{m} * problem.horizon();
  const Status status = first_failure(
      {validate(problem, policy),
       require_memory(3 * sizeof(double) * square(static_cast<double>(Model::weight_count + information)),
                      "the subspaces of ", Model::weight_count, " weights and ", information, " controls")});
  if (!status) return status;
  const auto run = simulate(problem, shared(policy), scenario);
  if (!run) return run.status;

  Dense matrix(Model::weight_count, information);
  const auto network = std::make_unique<costate::detail::NetworkDerivatives<Model>>();
  Vector<S, Dynamic> column(Model::weight_count);
  for (int k = 0; k < problem.horizon(); ++k) {
    const Vector<S, P::states> x =
        convert<S>(State<P>(run.states.col(k) + problem.task().sensor_error(scenario.random, k)));
    const auto at = seen_at(problem, scenario, k).template as<Single<S>>();
    const Vector<S, m> y = network->evaluate(policy.model, unwrap(policy.scaled_features(convert<Single<S>>(x), at)));
    const Matrix<S, m, m> by_output = jacobian(
        [&]<Number T>(const Vector<T, m>& output) { return policy.limits.clamp(policy.demand(convert<T>(x), output)); },
        y);
    for (int i = 0; i < m; ++i) {
      network->gradient(policy.model, by_output.row(i).transpose(), column.data());
      matrix.col(k * m + i) = column.template cast<double>();
    }
  }
  Eigen::JacobiSVD<Dense> svd(matrix, Eigen::ComputeFullU | Eigen::ComputeFullV);
  svd.setThreshold(std::numeric_limits<S>::epsilon() * sqrt(static_cast<double>(max(matrix.rows(), matrix.cols()))));
  const Index rank = svd.rank();
  return LearningOperator{matrix,
                          svd.singularValues(),
                          rank,
                          svd.matrixV().leftCols(rank),
                          svd.matrixV().rightCols(information - rank),
                          svd.matrixU().leftCols(rank),
                          svd.matrixU().rightCols(Model::weight_count - rank)};
}

/// From `start`, with the mean reference and parameters.
template <ControlProblem P, TrainablePolicy Policy>
Result<LearningOperator> learning_operator(const P& problem, const Policy& policy, const Values<P::states>& start) {
  return learning_operator(problem, policy, problem.nominal(start));
}

}  // namespace costate::ndo
