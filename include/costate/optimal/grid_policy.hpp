#pragma once

#include <functional>
#include <numeric>

#include <costate/autodiff/functions.hpp>
#include <costate/core/values.hpp>
#include <costate/policy/limits.hpp>
#include <costate/system/context.hpp>

namespace costate {

/// Evenly spaced points in a box. An angle's axis is a full turn from `low`, and its ends join.
template <int States>
struct Grid {
  [[nodiscard]] Index size() const {
    return std::accumulate(points.data(), points.data() + States, Index{1}, std::multiplies());
  }

  [[nodiscard]] double spacing(int axis) const {
    return periodic[axis] ? 2 * pi / points[axis] : (high[axis] - low[axis]) / (points[axis] - 1);
  }

  /// Nodes are numbered with the first state changing fastest.
  [[nodiscard]] Vector<double, States> node(Index number) const {
    return make_vector<States>([&](int axis) {
      return low[axis] +
             spacing(axis) * static_cast<double>(std::exchange(number, number / points[axis]) % points[axis]);
    });
  }

  /// The cell round each lane's state, for multilinear interpolation.
  template <LaneNumber L>
  class Cell {
   public:
    Cell(const Grid& grid, const Vector<L, States>& x) {
      double stride = 1;
      for (int axis = 0; axis < States; ++axis) {
        const int count = grid.points[axis];
        L position = (x[axis] - grid.low[axis]) * (1 / grid.spacing(axis));
        if (grid.periodic[axis]) position -= count * floor(position * (1.0 / count));
        position = select(abs(position) < infinity, position, 0);
        const L below = clamp(floor(position), 0, grid.periodic[axis] ? count - 1 : count - 2);
        fraction_[axis] = position - below;
        first_ += stride * below;
        strides_[axis] = select(below == count - 1, -stride * below, stride);
        stride *= count;
      }
    }

    /// Interpolates `table[node]`. Outside the box it takes the nearest value, or with `rising` the larger of that
    /// and a straight extension, so that leaving never looks cheaper than staying at the edge.
    template <Real S>
    [[nodiscard]] L read(const S* table, bool rising = false) const {
      constexpr int corners = 1 << States;
      std::array<std::array<double, L::width>, corners> gathered;
      for (int lane = 0; lane < L::width; ++lane) {
        std::array<Index, corners> nodes{static_cast<Index>(first_[lane])};
#pragma GCC unroll 4
        for (int axis = 0; axis < States; ++axis) {
          const auto stride = static_cast<Index>(strides_[axis][lane]);
#pragma GCC unroll 8
          for (int i = 0; i < 1 << axis; ++i) nodes.data()[(1 << axis) + i] = nodes.data()[i] + stride;
        }
#pragma GCC unroll 16
        for (std::size_t i = 0; i < corners; ++i) gathered[i].data()[lane] = table[nodes[i]];
      }
      for (int axis = States - 1; axis >= 0; --axis) {
        const L inside = clamp(fraction_[axis], 0, 1);
        const L beyond = rising ? fraction_[axis] : inside;
        for (int i = 0; i < 1 << axis; ++i) {
          const L near = L::load(gathered.data()[i].data());
          const L rise = L::load(gathered.data()[(1 << axis) + i].data()) - near;
          (near + max(inside * rise, beyond * rise)).store(gathered.data()[i].data());
        }
      }
      return L::load(gathered[0].data());
    }

   private:
    L first_ = 0;
    Vector<L, States> fraction_, strides_;
  };

  Vector<double, States> low, high;
  Vector<int, States> points;
  Vector<bool, States> periodic;
};

/// The result of dynamic programming: a table of controls for each step, or one for all. A call never allocates.
template <int States, int Controls>
struct GridPolicy {
  static constexpr int states = States, controls = Controls;
  static constexpr bool stateless = true;

  /// The control at a step. Past the horizon, or with no step given, it is step 0's, which looks furthest ahead.
  /// If the state is not finite, it is the control nearest zero.
  Vector<double, Controls> operator()(const Values<States>& x, int step = 0) const {
    if (!is_finite(x.vector)) return limits.clamp(Vector<double, Controls>::Zero().eval());
    const typename Grid<States>::template Cell<Single<double>> cell(grid, convert<Single<double>>(x.vector));
    const Index first = step > 0 && Index{step} * Controls < table.cols() ? step * Controls : 0;
    return limits.clamp(make_vector<Controls>([&](int i) { return cell.read(&table(0, first + i)).raw; }));
  }
  Vector<double, Controls> operator()(const Values<States>& x, const Context<double>& at) const {
    return (*this)(x, at.step);
  }

  /// The grid's estimate of the least J from `x`.
  [[nodiscard]] double cost_to_go(const Values<States>& x) const {
    using Cell = typename Grid<States>::template Cell<Single<double>>;
    return is_finite(x.vector) ? Cell(grid, convert<Single<double>>(x.vector)).read(value.data(), true).raw
                               : not_a_number;
  }

  Grid<States> grid;
  Limits<double, Controls> limits;
  Eigen::MatrixXf table;  ///< a row a node, and a column for each control of each step
  Eigen::VectorXd value;  ///< the cost to go at each node, at step 0
};

}  // namespace costate
