#pragma once

#include <costate/optimal/stabilising_solution.hpp>

// The stage cost is xᵀ Q x + 2 xᵀ N u + uᵀ R u, the best control is u = -K x, and its cost from x is xᵀ P x.
// R must be positive definite and [Q N; Nᵀ R] positive semidefinite. N may be left out. The work is done in double.

namespace costate {

template <int States = Dynamic, int Controls = Dynamic>
struct RiccatiSolution {
  Matrix<double, States, States> P;
  Matrix<double, Controls, States> K;
};

/// u[k] = -K[k] x[k], and the cost from step k on is xᵀ P[k] x. The last P is the terminal weight.
template <int States = Dynamic, int Controls = Dynamic>
struct RiccatiSchedule {
  std::vector<Matrix<double, States, States>> P;
  std::vector<Matrix<double, Controls, States>> K;
};

namespace detail {

template <MatrixArgument A, MatrixArgument B, MatrixArgument Q, MatrixArgument R, MatrixArgument N>
[[nodiscard]] LinearQuadratic<double> linear_quadratic(TimeDomain domain, const A& a, const B& b, const Q& q,
                                                       const R& r, const N& n) {
  LinearQuadratic<double> problem{domain, to_dense(a), to_dense(b), to_dense(q), to_dense(r), to_dense(n)};
  if (problem.N.size() == 0) problem.N = Dense<double>::Zero(b.rows(), b.cols());
  return problem;
}

template <int States, int Controls, Real S>
Result<RiccatiSolution<States, Controls>> solve_riccati(LinearQuadratic<S> problem, double rounding) {
  if (Status status = problem.validate(rounding); !status) return status;
  const auto solution = stabilising_solution(std::move(problem));
  if (!solution) return solution.status();
  return RiccatiSolution<States, Controls>{from_dense<Matrix<double, States, States>>(solution->first),
                                           from_dense<Matrix<double, Controls, States>>(solution->second)};
}

}  // namespace detail

/// The stabilising solution of P = Q + AᵀPA - (AᵀPB + N) K with K = (R + BᵀPB)⁻¹ (BᵀPA + Nᵀ). There is none if no
/// control reaches an unstable mode, or if a mode on the unit circle costs nothing; the status then names the mode.
template <MatrixArgument A, MatrixArgument B, MatrixArgument Q, MatrixArgument R, MatrixArgument N = Eigen::MatrixXd>
Result<RiccatiSolution<B::RowsAtCompileTime, B::ColsAtCompileTime>> discrete_riccati(const A& a, const B& b, const Q& q,
                                                                                     const R& r, const N& n = {}) {
  return detail::solve_riccati<B::RowsAtCompileTime, B::ColsAtCompileTime>(
      detail::linear_quadratic(TimeDomain::discrete, a, b, q, r, n), detail::weight_rounding<typename Q::Scalar>);
}

/// The stabilising solution of 0 = Q + AᵀP + PA - (PB + N) K with K = R⁻¹ (BᵀP + Nᵀ). There is none if no control
/// reaches an unstable mode, or if a mode on the imaginary axis costs nothing; the status then names the mode.
template <MatrixArgument A, MatrixArgument B, MatrixArgument Q, MatrixArgument R, MatrixArgument N = Eigen::MatrixXd>
Result<RiccatiSolution<B::RowsAtCompileTime, B::ColsAtCompileTime>> continuous_riccati(const A& a, const B& b,
                                                                                       const Q& q, const R& r,
                                                                                       const N& n = {}) {
  return detail::solve_riccati<B::RowsAtCompileTime, B::ColsAtCompileTime>(
      detail::linear_quadratic(TimeDomain::continuous, a, b, q, r, n), detail::weight_rounding<typename Q::Scalar>);
}

/// The discrete recursion, backwards over `steps` steps from the terminal cost xᵀ `terminal` x.
template <MatrixArgument A, MatrixArgument B, MatrixArgument Q, MatrixArgument R, MatrixArgument Terminal,
          MatrixArgument N = Eigen::MatrixXd>
Result<RiccatiSchedule<B::RowsAtCompileTime, B::ColsAtCompileTime>> finite_horizon_riccati(const A& a, const B& b,
                                                                                           const Q& q, const R& r,
                                                                                           const Terminal& terminal,
                                                                                           int steps, const N& n = {}) {
  constexpr Index max_numbers = Index{1} << 27;  // a gibibyte
  const auto problem = detail::linear_quadratic(TimeDomain::discrete, a, b, q, r, n);
  detail::Dense<double> p = detail::to_dense(terminal);
  Status status = first_failure({problem.validate(detail::weight_rounding<typename Q::Scalar>),
                                 detail::require_matrix("the terminal weight", p, a.rows(), a.rows()),
                                 require(steps >= 1, "the horizon", steps, "at least 1")});
  if (!status) return status;
  status = require_positive("the terminal weight", p, Definiteness::semidefinite,
                            detail::weight_rounding<typename Terminal::Scalar>);
  if (!status) return status;
  if (const Index most = min(max_numbers / (p.size() + b.size()), 10'000'000); steps > most) {
    return Status(Code::limit_exceeded, "the horizon is ", steps, " steps, and the limit at this size is ", most);
  }

  RiccatiSchedule<B::RowsAtCompileTime, B::ColsAtCompileTime> schedule;
  schedule.P.resize(static_cast<std::size_t>(steps) + 1);
  schedule.K.resize(static_cast<std::size_t>(steps));
  detail::symmetrise(p);
  schedule.P.back() = p;
  for (std::size_t k = schedule.K.size(); k-- > 0;) {
    const auto step = problem.improve(p);
    if (std::isinf(step.error)) return Status(Code::diverged, "the cost-to-go overflows at step ", k);
    p = step.earlier;
    schedule.P[k] = p;
    schedule.K[k] = step.K;
  }
  return schedule;
}

}  // namespace costate
