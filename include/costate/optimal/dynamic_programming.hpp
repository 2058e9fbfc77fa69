#pragma once

#include <costate/core/clock.hpp>
#include <costate/core/parallel.hpp>
#include <costate/optimal/grid_policy.hpp>
#include <costate/policy/equilibrium.hpp>
#include <costate/sweep/rollout.hpp>

namespace costate {

struct GridOptions {
  int points = 0;                 ///< along each state; 0 chooses from the number of states
  int control_levels = 5;         ///< values of each control that are tried before the best is refined
  bool stationary = false;        ///< keep only step 0's table: a regulator, in far less memory
  double max_seconds = infinity;  ///< give up after this long
  int threads = 0;                ///< 0 asks for all

  Status validate() const {
    return first_failure(
        {require(points == 0 || points >= 2, "points", points, "0 or at least 2"),
         require(control_levels >= 2 && control_levels <= 1000, "control_levels", control_levels, "from 2 to 1000"),
         require(max_seconds > 0, "max_seconds", max_seconds, "positive"),
         require(threads >= 0, "threads", threads, "at least 0")});
  }
};

namespace detail {

/// V[k](x) = min over u of L(x, u) + V[k + 1](f(x, u)), at one node in each lane.
template <ControlProblem P>
struct BellmanBackup {
  using L = Block<double>;

  /// Tries `u`, and keeps it where it is the best so far.
  [[gnu::noinline, gnu::flatten]] L offer(const Control<P, L>& wanted) {
    const Control<P, L> u = problem.task().limits.clamp(wanted);
    const State<P, L> next = problem.next(x, u, at);
    const L sum = problem.stage(x, u, at) + typename Grid<P::states>::template Cell<L>(grid, next).read(later, true);
    const L cost = select(all_finite(next) && sum < unreachable, sum, unreachable);
    control = select(cost < least, u, control);
    least = min(least, cost);
    return cost;
  }

  /// Tries the last step's control and a coarse lattice, then fits ever narrower parabolas along each control.
  void minimise(int levels) {
    const auto& limits = problem.task().limits;
    const auto spacing =
        make_vector<P::controls>([&](int i) { return (limits.high[i] - limits.low[i]) / (levels - 1); });
    offer(Control<P, L>(control));
    const auto lattice = static_cast<Index>(std::pow(levels, P::controls));
    for (Index point = 0; point < lattice; ++point) {
      Index digits = point;
      offer(make_vector<P::controls>([&](int i) {
        return L(limits.low[i] + spacing[i] * static_cast<double>(std::exchange(digits, digits / levels) % levels));
      }));
    }
    for (const double width : {0.3, 0.03}) {
      for (int i = 0; i < P::controls; ++i) {
        Control<P, L> u = control;
        const L centre = u[i];
        const L middle = least;
        const double h = width * spacing[i];
        u[i] = centre - h;
        const L below = offer(u);
        u[i] = centre + h;
        const L above = offer(u);
        const L bend = above + below - 2 * middle;
        u[i] = centre + h * clamp(select(bend > 0, (below - above) / (2 * bend), 0), -4, 4);
        offer(u);
      }
    }
  }

  static constexpr double unreachable = 1e30;  // finite, so that it can be interpolated

  State<P, L> x;
  Control<P, L> control;
  typename P::template At<L> at;
  L least;
  const P& problem;
  const Grid<P::states>& grid;
  const double* later;
};

}  // namespace detail

/// Dynamic programming on a grid over the box from `low` to `high`, which should hold every optimal trajectory. Angles
/// are found, and get a full turn. The plant has its mean parameters and no noise. The time goes as points^states.
template <ControlProblem P>
Result<GridPolicy<P::states, P::controls>> solve_on_grid(const P& problem, const Values<P::states>& low,
                                                         const Values<P::states>& high,
                                                         const GridOptions& options = {}) {
  static_assert(P::states <= 6, "costate: a grid serves up to about four states, and at most six");
  static_assert(P::reference_size == 0, "costate: a grid has no axis for a reference; make the reference a state");
  using Backup = detail::BellmanBackup<P>;
  using L = typename Backup::L;
  constexpr int m = P::controls;
  const Stopwatch clock(options.max_seconds);
  const auto& limits = problem.task().limits;
  const Control<P> range = plus(limits.high, limits.low, -1);
  const int points = options.points > 0 ? options.points : P::states <= 2 ? 160 : P::states == 3 ? 41 : 21;
  const int tables = options.stationary ? 1 : problem.horizon();
  const double nodes = std::pow(points, P::states);
  const double lattice = std::pow(options.control_levels, m);
  const Status status =
      first_failure({problem.validate_dynamics(), options.validate(), Box<P::states>(low, high).validate(),
                     require(for_all<P::states>([&](int i) { return low.vector[i] < high.vector[i]; }),
                             "the grid's low corner", low.vector, "below ", high.vector),
                     require(is_finite(range), "the control range", range, "finite on a grid: set .control_limits()"),
                     require(lattice <= 1e6, "the number of control combinations", lattice, "at most a million"),
                     require_memory(nodes * (2.0 * sizeof(double) + 1.0 * sizeof(float) * m * tables), "a grid of ",
                                    nodes, " points with ", tables, " tables of controls")});
  if (!status) return status;

  const Grid<P::states> grid{low.vector, high.vector, Vector<int, P::states>::Constant(points),
                             periodic_states(problem)};
  GridPolicy<P::states, m> policy{grid, limits, Eigen::MatrixXf::Zero(grid.size(), Index{m} * tables),
                                  Eigen::VectorXd(grid.size())};
  Eigen::VectorXd later(grid.size());
  const auto scenario = problem.nominal(low);
  for (Index i = 0; i < grid.size(); ++i) {
    const double cost = problem.terminal(grid.node(i), problem.context(scenario, problem.horizon()));
    policy.value[i] = cost < Backup::unreachable ? cost : Backup::unreachable;
  }
  const int threads = problem.threads(options.threads);
  constexpr Index share = 64 * L::width;
  for (int k = problem.horizon() - 1; k >= 0; --k) {
    if (clock.expired()) return Status(Code::limit_exceeded, "time ran out with ", k + 1, " steps of the grid left");
    std::swap(later, policy.value);
    const auto at = problem.context(scenario, k).template as<L>();
    const Index column = Index{m} * min(k, tables - 1);
    const Index later_column = Index{m} * min(k + 1, tables - 1);
    parallel_for((grid.size() + share - 1) / share, threads, [&](Index task, int /*thread*/) {
      for (Index first = task * share; first < min((task + 1) * share, grid.size()); first += L::width) {
        const auto node = [&](int lane) { return min(first + lane, grid.size() - 1); };
        Backup backup{State<P, L>::Zero(),
                      make_vector<m>([&](int i) {
                        return L::generate([&](int lane) { return policy.table(node(lane), later_column + i); });
                      }),
                      at,
                      infinity,
                      problem,
                      grid,
                      later.data()};
        for (int lane = 0; lane < L::width; ++lane) set_lane(backup.x, lane, grid.node(node(lane)));
        backup.minimise(options.control_levels);
        for (int lane = 0; lane < L::width; ++lane) {
          policy.value[node(lane)] = backup.least[lane];
          for (int i = 0; i < m; ++i)
            policy.table(node(lane), column + i) = static_cast<float>(backup.control[i][lane]);
        }
      }
    });
  }
  if (*std::min_element(policy.value.data(), policy.value.data() + grid.size()) >= Backup::unreachable)
    return Status(Code::diverged, "the cost is not finite anywhere on the grid");
  return policy;
}

}  // namespace costate
