#pragma once

#include <costate/linalg/box_quadratic.hpp>
#include <costate/optimal/expansion.hpp>
#include <costate/optimal/plan.hpp>

namespace costate::detail {

/// The backward pass of iterative LQR with control limits (Tassa, Mansard and Todorov, 2014), in every lane. It
/// linearises the plant along a plan, and carries the value's gradient v and Hessian V back through
///
///     q = ∇L + Fᵀ v,    Q = ∇²L + Fᵀ V F,    F = [∂f/∂x ∂f/∂u].
///
/// The cost's Hessian is made convex first, so that Q is never indefinite and no lane has to start again.
template <ControlProblem P, LaneNumber L>
class RiccatiPass {
 public:
  static constexpr int n = P::states, m = P::controls;

  /// Sets the plan's gains and changes, and returns the fall in cost that a full step promises. `damping` raises Q's
  /// diagonal by that share, and `momentum` keeps that share of the last change. Where there are `gaps`, the plan's
  /// states need not follow from its controls.
  L run(const P& problem, Rollout<P, L>& rollout, PlanLaw<P, L>& plan, const L& damping, const L& momentum,
        const Mask<L>& gaps) {
    using Second = Dual<Taped<L>, 1>;
    const auto end = nested<Second>(rollout.context(problem.horizon()));
    terminal_.expand(rollout.tape(), plan.steps.back().state,
                     [&](const State<P, Second>& x) { return problem.terminal(x, end); });
    slope_ = terminal_.gradient;
    curvature_ = terminal_.hessian;
    L promise = 0;
    for (int k = problem.horizon() - 1; k >= 0; --k) {
      auto& step = plan.steps.data()[k];
      const auto outcome = rollout.record(k, step.state, step.control);
      rollout.tape().template jacobian<n, n + m>(outcome.data(), jacobian_.entries.data());
      const State<P, L> next = make_vector<n>([&](int i) { return outcome[i].value; });
      const State<P, L> gap = deviation(next, plan.steps.data()[k + 1].state, plan.periodic);
      for (int i = 0; i < n; ++i) slope_[i] += select(gaps, dot<n>(&curvature_(0, i), gap.data()), 0);
      const auto at = nested<Second>(rollout.context(k));
      stage_.expand(rollout.tape(), stack(step.state, step.control),
                    [&](const Vector<Second, n + m>& z) { return problem.stage(slice<0, n>(z), slice<n, m>(z), at); });
      compose();
      promise += minimise(step, plan.limits, damping, momentum);
    }
    return promise;
  }

 private:
  /// Calls `out(i, j, aᵢ · bⱼ)` for columns i of `a` from `first` on, and columns j and j + 1 of `b`. Tiles of four by
  /// two share their loads, and those at an edge repeat a column.
  template <int ColumnsA, int ColumnsB, std::invocable<int, int, const L&> Out>
  static void cross(const LaneMatrix<L, n, ColumnsA>& a, int first, const LaneMatrix<L, n, ColumnsB>& b, int j,
                    const Out& out) {
    for (int i = first; i < ColumnsA; i += 4) {
      const auto row = [&](int t) { return min(i + t / 2, ColumnsA - 1); };
      const auto column = [&](int t) { return min(j + t % 2, ColumnsB - 1); };
      std::array<L, 8> sums{0, 0, 0, 0, 0, 0, 0, 0};
      for (int k = 0; k < n; ++k) {
#pragma GCC unroll 8
        for (int t = 0; t < 8; ++t) sums.data()[t] = multiply_add(a(k, row(t)), b(k, column(t)), sums.data()[t]);
      }
#pragma GCC unroll 8
      for (int t = 0; t < 8; ++t) out(row(t), column(t), sums.data()[t]);
    }
  }

  [[gnu::noinline, gnu::flatten]] void compose() {
    for (int j = 0; j < n + m; ++j) q_[j] = stage_.gradient[j] + dot<n>(&jacobian_(0, j), slope_.data());
    for (int j = 0; j < n + m; j += 2) {
      cross(curvature_, 0, jacobian_, j, [&](int row, int column, const L& sum) { weighted_(row, column) = sum; });
      cross(jacobian_, j, weighted_, j, [&](int row, int column, const L& sum) {
        hessian_(row, column) = hessian_(column, row) = stage_.hessian(row, column) + sum;
      });
    }
  }

  /// Minimises over the control, and leaves the value of the step.
  [[gnu::noinline, gnu::flatten]] L minimise(typename PlanLaw<P, L>::Step& step, const Limits<double, m>& limits,
                                             const L& damping, const L& momentum) {
    const Control<P, L> by_control = slice<n, m>(q_);
    Matrix<L, m, m> damped;
    for (int j = 0; j < m; ++j) {
      for (int i = 0; i < m; ++i) damped(i, j) = hessian_(n + i, n + j);
      const double range = limits.high[j] - limits.low[j];
      const L unit = range > 0 && range < infinity ? L(range) : max(abs(step.control[j]), 1);
      damped(j, j) += damping * (damped(j, j) + abs(by_control[j]) / unit) + 1e-200;
    }
    const BoxQuadratic<L, m> box(damped, by_control,
                                 make_vector<m>([&](int i) { return limits.low[i] - step.control[i]; }),
                                 make_vector<m>([&](int i) { return limits.high[i] - step.control[i]; }));
    for (int i = 0; i < m; ++i) step.change[i] = box.step[i] + select(momentum > 0, momentum * step.change[i], 0);

    // With d the change and K the gain: v = qx + Qxu d - Kᵀ (qu + Quu d), V = Qxx - Qxu K - Kᵀ (Qux - Quu K).
    const auto remaining =
        make_vector<m>([&](int i) { return by_control[i] + dot<m>(&hessian_(n, n + i), box.step.data()); });
    for (int j = 0; j < n; ++j) {
      const Control<P, L> gain = box.solve_free(make_vector<m>([&](int i) { return hessian_(n + i, j); }));
      std::copy_n(gain.data(), m, &step.gain[j * m]);
      slope_[j] = q_[j] + dot<m>(&hessian_(n, j), box.step.data()) - dot<m>(gain.data(), remaining.data());
      const auto excess =
          make_vector<m>([&](int i) { return hessian_(n + i, j) - dot<m>(&hessian_(n, n + i), gain.data()); });
      for (int i = 0; i <= j; ++i) {
        curvature_(i, j) = curvature_(j, i) =
            hessian_(i, j) - dot<m>(&hessian_(n, i), gain.data()) - dot<m>(&step.gain[i * m], excess.data());
      }
    }
    return -0.5 * (dot<m>(box.step.data(), by_control.data()) + dot<m>(box.step.data(), remaining.data()));
  }

  CostExpansion<L, n> terminal_;
  CostExpansion<L, n + m> stage_;
  State<P, L> slope_;
  LaneMatrix<L, n> curvature_;
  LaneMatrix<L, n, n + m> jacobian_, weighted_;  // F and V F
  Vector<L, n + m> q_;
  LaneMatrix<L, n + m> hessian_;
};

}  // namespace costate::detail
