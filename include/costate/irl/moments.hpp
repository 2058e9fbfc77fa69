#pragma once

#include <costate/irl/blocks.hpp>
#include <costate/irl/setup.hpp>
#include <costate/model/polynomial.hpp>

namespace costate::irl::detail {

/// The block means of y = (φ - γ∫φ, ∫uψᵀ by rows, the upper triangle of ∫ψψᵀ by rows, ∫Q), which serve where g is
/// unknown. Each SIMD lane integrates one block from zero, and the integral up to that block is added afterwards.
template <Real S, SetupType P>
class Moments {
  static constexpr int n = P::states, m = P::controls;
  static constexpr bool quadratic = std::same_as<decltype(P::cost), QuadraticCost<n, m>>;
  using SampleType = Sample<S, n, m>;
  using Samples = std::span<const SampleType>;

 public:
  static constexpr int size = P::BasisType::size, features = P::Input::ActorBasis::size;
  static constexpr int first_square = size + m * features;
  static constexpr int columns = first_square + features * (features + 1) / 2 + 1;

  Moments(const P& setup, bool held_control, S discount)
      : setup_(setup), held_control_(held_control), discount_(discount), points_(tile + 1), sums_(columns) {
    if constexpr (quadratic) {
      const Matrix<double, n, n>& q = setup.cost.state_weight();
      form_ = (q + q.transpose()).template cast<S>();
      form_.diagonal() /= 2;
    }
  }

  [[gnu::noinline, gnu::flatten]] void feed(Samples samples, const Layout& layout, BlockSink<S>& sink) {
    BlockCutter cutter(layout);
    Group group;
    int waiting = 0;
    for (const SampleType& sample : samples) {
      cutter.advance(sample.elapsed == 0);
      if (!cutter.complete()) continue;
      group.data()[waiting++] = {&sample + 1 - cutter.count(), cutter.count(), cutter.opens()};
      if (waiting == width) average(group, std::exchange(waiting, 0), sink);
    }
    if (waiting == 0) return;
    std::fill(group.begin() + waiting, group.end(), group[0]);
    average(group, waiting, sink);
  }

 private:
  using L = Lanes<S>;
  static constexpr int width = L::width;
  static constexpr int tile = 12;  // samples of a block whose points are in the cache together; even

  struct Extent {
    /// Where its first interval starts, counted from `first`.
    [[nodiscard]] int earliest() const { return opens ? 0 : -1; }

    const SampleType* first = nullptr;
    int count = 0;
    bool opens = true;
  };
  using Group = std::array<Extent, width>;
  using Places = std::array<const SampleType*, width>;

  /// A sample of each lane's block, and the interval that leads to it.
  struct Point {
    Vector<L, size> level;
    Vector<L, features> psi;
    Vector<L, m> u;
    L state_cost;
    L measured;  // the interval's ∫Q, or NaN
    L half;      // of the interval
    L present;   // 1, or 0 before the block's first sample
  };

  struct Sums {
    L integral = 0;
    L odd = 0;   // of y over the odd samples
    L rise = 0;  // that less the sum over the even samples
  };

  /// Gives the sink the first `count` blocks of the group.
  [[gnu::noinline, gnu::flatten]] void average(const Group& group, int count, BlockSink<S>& sink) {
    std::ranges::fill(sums_, Sums());
    // The blocks end together. A short one waits at its start, in intervals of no length.
    const int longest = std::ranges::max(group, {}, &Extent::count).count;
    for (int left = longest + longest % 2; left > 0; left -= tile) {
      const int steps = min(left, tile);
      read(group, left + 1, std::span(points_).first(steps + 1));
      if (steps == tile) {
        accumulate<tile>(points_.data());
      } else {
        for (int k = 0; k < steps; k += 2) accumulate<2>(&points_[k]);
      }
    }
    Matrix<S, width, columns> even, odd, integral;
    for (int j = 0; j < columns; ++j) {
      (sums_[j].odd - sums_[j].rise).store(&even(0, j));
      sums_[j].odd.store(&odd(0, j));
      sums_[j].integral.store(&integral(0, j));
    }
    const Vector<S, n> reach = convert<S>(setup_.reach());
    for (int lane = 0; lane < count; ++lane) {
      const Extent& extent = group.data()[lane];
      if (extent.opens) carried_.setZero();
      block_.set(even.row(lane), odd.row(lane), extent.count, distance_weight(extent.first->x, reach), extent.opens);
      block_.mean += carried_;
      carried_ += integral.row(lane).transpose();
      sink.take({block_.mean.data(), columns}, {block_.contrast.data(), columns}, block_.weight, block_.opens);
    }
  }

  /// The points from `back` samples before the ends of the blocks on.
  [[gnu::noinline, gnu::flatten]] void read(const Group& group, int back, std::span<Point> points) const {
    L index = gather([&](int lane) { return static_cast<S>(group.data()[lane].count - back); });
    const L earliest = gather([&](int lane) { return static_cast<S>(group.data()[lane].earliest()); });
    for (Point& point : points) {
      Places at;
#pragma GCC unroll 16
      for (int lane = 0; lane < width; ++lane) {
        const Extent& extent = group.data()[lane];
        at[lane] = extent.first + max(extent.count - back, extent.earliest());
      }
      const auto joined = L::less(earliest, index);
      point.present = L::choose(L::less(index, 0), 0, 1);
      point.half = L::choose(joined, gather([&](int lane) { return at[lane]->elapsed; }) * S{0.5}, 0);
      point.measured = L::choose(joined, gather([&](int lane) { return at[lane]->cost; }), not_a_number);
      for (int j = 0; j < m; ++j) point.u[j] = gather([&](int lane) { return at[lane]->u[j]; });
      Vector<L, n> x;
#pragma GCC unroll 16
      for (int i = 0; i < n; ++i) x[i] = gather([&](int lane) { return at[lane]->x[i]; });
      evaluate(setup_.basis, x, at, point.level);
      evaluate(setup_.input.basis, x, at, point.psi);
      point.state_cost = state_cost(x, at);
      index = index + 1;
      --back;
    }
    L measured = 0;
    for (const Point& point : points) measured = L::choose(L::equal(point.measured, point.measured), 1, measured);
    if (measured.sum() == 0) return;
    for (std::size_t k = 1; k < points.size(); ++k) {
      Point& end = points[k];
      end.measured = end.measured - end.half * (effort(points[k - 1]) + effort(closing(points[k - 1], end)));
    }
  }

  /// The end of an interval whose control closes it.
  [[nodiscard]] const Point& closing(const Point& a, const Point& b) const { return held_control_ ? a : b; }

  [[nodiscard]] L effort(const Point& point) const {
    return gather([&](int lane) { return effort_of(setup_, make_vector<m>([&](int j) { return point.u[j][lane]; })); });
  }

  [[nodiscard]] L state_cost([[maybe_unused]] const Vector<L, n>& x, [[maybe_unused]] const Places& at) const {
    if constexpr (quadratic) {
      L sum = 0;
#pragma GCC unroll 16
      for (int j = 0; j < n; ++j) {
        L row = x[j] * form_(j, j);
#pragma GCC unroll 16
        for (int i = 0; i < j; ++i) row = multiply_add(x[i], form_(i, j), row);
        sum = multiply_add(row, x[j], sum);
      }
      return sum;
    } else {
      return gather([&](int lane) { return state_cost_at(setup_, at[lane]->x); });
    }
  }

  /// `Lanes::generate`, unrolled so that the entries need not pass through memory.
  template <std::invocable<int> Entry>
  [[nodiscard]] static L gather(const Entry& entry) {
    std::array<S, width> values;
#pragma GCC unroll 16
    for (int lane = 0; lane < width; ++lane) values[lane] = entry(lane);
    return L::load(values.data());
  }

  /// A polynomial takes all lanes at once. Any other basis need only take plain numbers.
  template <int... Degrees, int Size>
  static void evaluate(const Polynomial<n, Degrees...>& basis, const Vector<L, n>& x, const Places& /*at*/,
                       Vector<L, Size>& values) {
    new (&values) Vector<L, Size>(basis(x));
  }
  template <Basis B, int Size>
  static void evaluate(const B& basis, const Vector<L, n>& /*x*/, const Places& at, Vector<L, Size>& values) {
    std::array<Vector<S, Size>, width> each;
    for (int lane = 0; lane < width; ++lane) each[lane] = basis(at[lane]->x);
    for (int j = 0; j < Size; ++j) values[j] = gather([&](int lane) { return each[lane][j]; });
  }

  /// Takes the `Steps` intervals from `points` on, a column at a time, so that its sums stay in registers.
  template <int Steps>
  [[gnu::noinline, gnu::flatten]] void accumulate(const Point* points) {
    // Two intervals at a time, which halves the chain of dependent additions.
    const auto integrate = [&](int column, const auto& increment) {
      Sums& sums = sums_[column];
      L integral = L::wrap(sums.integral.raw);
      L odd = L::wrap(sums.odd.raw);
      L rise = L::wrap(sums.rise.raw);
#pragma GCC unroll 8
      for (int k = 0; k < Steps; k += 2) {
        const L second = increment(points[k + 1], points[k + 2]);
        integral = integral + (increment(points[k], points[k + 1]) + second);
        odd = odd + integral;
        rise = rise + second;
      }
      sums.integral.raw = integral.raw;
      sums.odd.raw = odd.raw;
      sums.rise.raw = rise.raw;
    };
    std::array<L, Steps> present;
#pragma GCC unroll 16
    for (int k = 0; k < Steps; ++k) present[k].raw = points[k + 1].present.raw;
    int column = 0;
    for (; column < size; ++column) {
      L even = 0;
      L odd = 0;
#pragma GCC unroll 8
      for (int k = 1; k < Steps; k += 2) {
        even = multiply_add(present[k - 1], points[k].level[column], even);
        odd = multiply_add(present[k], points[k + 1].level[column], odd);
      }
      sums_[column].odd.raw = (sums_[column].odd + odd).raw;
      sums_[column].rise.raw = (sums_[column].rise + (odd - even)).raw;
    }
    const L rate = -discount_;
    for (int j = 0; j < size && discount_ != 0; ++j) {
      integrate(j, [&](const Point& a, const Point& b) { return b.half * rate * (a.level[j] + b.level[j]); });
    }
    for (int j = 0; j < m; ++j) {
      for (int i = 0; i < features; ++i) {
        integrate(column++, [&](const Point& a, const Point& b) {
          return b.half * (a.u[j] * a.psi[i] + closing(a, b).u[j] * b.psi[i]);
        });
      }
    }
    for (int j = 0; j < features; ++j) {
      for (int i = j; i < features; ++i) {
        integrate(column++,
                  [&](const Point& a, const Point& b) { return b.half * (a.psi[j] * a.psi[i] + b.psi[j] * b.psi[i]); });
      }
    }
    integrate(column, [&](const Point& a, const Point& b) {
      return L::choose(L::equal(b.measured, b.measured), b.measured, b.half * (a.state_cost + b.state_cost));
    });
  }

  const P& setup_;
  bool held_control_;
  S discount_;
  Matrix<S, n, n> form_;  // a quadratic Q(x) is the sum over i ≤ j of form(i, j) x[i] x[j]
  std::vector<Point> points_;
  std::vector<Sums> sums_;
  Block<S, columns> block_;
  Vector<S, columns> carried_ = Vector<S, columns>::Zero();  // the segment's integral up to the block
};

}  // namespace costate::irl::detail
