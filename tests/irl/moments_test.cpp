// The block means that are formed in SIMD lanes, against their definition.

#include <costate/irl/moments.hpp>

#include "support/catch.hpp"

using namespace costate;
using namespace costate::irl::detail;

namespace {

template <Real S>
struct Collector final : BlockSink<S> {
  using View = typename BlockSink<S>::View;

  void take(const View& mean, const View& contrast, S weight, bool opens) override {
    for (const View& part : {mean, contrast}) numbers.insert(numbers.end(), part.begin(), part.end());
    numbers.insert(numbers.end(), {static_cast<double>(weight), opens ? 1.0 : 0.0});
  }
  [[nodiscard]] Eigen::VectorXd all() const { return Eigen::VectorXd::Map(numbers.data(), std::ssize(numbers)); }

  std::vector<double> numbers;
};

/// The same y, a sample at a time, for two states, one control and ψ = x.
template <Real S, irl::SetupType P>
struct PlainTerms {
  static constexpr int size = P::BasisType::size, columns = size + 6;
  using Scalar = S;
  using SampleType = irl::Sample<S, 2, 1>;
  struct Point {
    Vector<S, size> level;
  };

  [[nodiscard]] Point point(const SampleType& sample) const { return {setup.basis(sample.x)}; }
  [[nodiscard]] S weight(const Vector<S, 2>& x) const { return distance_weight(x, convert<S>(setup.reach())); }

  [[nodiscard]] Vector<S, columns> rate(const Vector<S, 2>& x, S u) const {
    Vector<S, columns> y;
    y << -discount * setup.basis(x), u * x, x[0] * x[0], x[0] * x[1], x[1] * x[1], state_cost_at(setup, x);
    return y;
  }

  [[nodiscard]] Vector<S, columns> increment(const Point& /*a*/, const Point& /*b*/, const SampleType& start,
                                             const SampleType& end) const {
    const S closing = closing_control(start, end, held)[0];
    Vector<S, columns> step = end.elapsed / 2 * (rate(start.x, start.u[0]) + rate(end.x, closing));
    if (!std::isnan(end.cost)) step[columns - 1] = end.cost - end.elapsed / 2 * (square(start.u[0]) + square(closing));
    return step;
  }

  const P& setup;
  bool held;
  S discount;
};

template <Real S, irl::SetupType P>
void compare(const P& setup) {
  Random random(3);
  irl::Recording<S, 2, 1> recording;
  const auto draw = [&] { return static_cast<S>(random.uniform(-5, 5)); };
  double time = 0;
  for (const int length : {1, 2, 1500, 7, 33, 200, 3}) {
    recording.new_run();
    for (int k = 0; k < length; ++k) {
      time += random.uniform(0.01, 0.02);
      const auto cost = length == 200 && k != 50 ? std::optional(time * time) : std::nullopt;
      REQUIRE(recording.add(time, Vector<S, 2>(draw(), draw()), Vector<S, 1>(draw()), cost));
    }
  }
  for (const int block : {1, 2, 6, 12, 38}) {
    for (const auto& [held, discount] : {std::pair(true, S{0}), std::pair(false, S{0.5F})}) {
      Collector<S> fast;
      Collector<S> plain;
      Moments<S, P>(setup, held, discount).feed(recording.samples(), {block}, fast);
      feed_blocks(recording.samples(), PlainTerms<S, P>{setup, held, discount}, {block}, plain);
      REQUIRE(fast.numbers.size() == plain.numbers.size());
      CHECK(relative_error(fast.all(), plain.all()) < 50 * std::numeric_limits<S>::epsilon());
    }
  }
}

}  // namespace

TEMPLATE_TEST_CASE("block means in lanes are those of one sample at a time", "", float, double) {
  const auto input = irl::unknown_input<1>(Polynomial<2, 1>());
  const Box<2> region({-1, -1}, {1, 1});
  QuadraticCost<2, 1> quadratic({1, 2}, {1});
  quadratic.state.Q(0, 1) = quadratic.state.Q(1, 0) = 0.5;
  compare<TestType>(irl::Setup(Polynomial<2, 2, 4>(), input, quadratic, region));

  struct Quartic {
    [[nodiscard]] double state_cost(const Eigen::Vector2d& x) const { return square(x.squaredNorm()); }
    [[nodiscard]] Matrix<double, 1, 1> control_weight() const { return Matrix<double, 1, 1>::Ones(); }
  };
  const auto features =
      feature_basis<2>([]<class T>(const Vector<T, 2>& x) { return Vector<T, 2>(1 - cos(x[0]), x[1] * x[1]); });
  compare<TestType>(irl::Setup(features, input, Quartic(), region));
}
