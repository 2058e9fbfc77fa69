#include <costate/autodiff/derivatives.hpp>
#include <costate/model/mlp.hpp>

#include "support/catch.hpp"

using namespace costate;

namespace {

template <class Model>
Eigen::VectorXd by_hand(const Model& model, const Eigen::VectorXd& x) {
  Eigen::VectorXd h = x;
  for (std::size_t i = 0; i < Model::layers.size(); ++i) {
    const bool last = i + 1 == Model::layers.size();
    Eigen::VectorXd in = Eigen::VectorXd::Ones(model.layer(i).cols());
    in.head(h.size()) = h;
    if (last && Model::wiring.skip) in.segment(h.size(), x.size()) = x;
    h = model.layer(i).template cast<double>() * in;
    if (!last) h = h.unaryExpr([](double v) { return Model::ActivationType::value(v); });
  }
  return h;
}

using Odd = Mlp<float, Layers<3, 10, 1, 75, 1>, Tanh, Wiring{.skip = true}>;
using Wide = Mlp<double, Layers<20, 50, 3>, Softplus>;
using Unbiased = Mlp<float, Layers<2, 32, 9>, Sigmoid, Wiring{.bias = false}>;
using Linear = LinearModel<double, 5, 2>;

}  // namespace

TEMPLATE_TEST_CASE("a network equals its layers multiplied out", "", Odd, Wide, Unbiased, Linear) {
  using S = typename TestType::Scalar;
  Random random(1);
  TestType model;
  for (S& weight : model.weights()) weight = static_cast<S>(0.4 * random.normal());
  const auto x = make_vector<TestType::inputs>([&](int) { return static_cast<S>(random.normal()); });
  const Eigen::VectorXd expected = by_hand(model, x.template cast<double>());
  const double tolerance = 50 * std::numeric_limits<S>::epsilon();
  CHECK(relative_error(model(x), expected, 1) < tolerance);
  CHECK(relative_error(lane_of(model(convert<Lanes<S>>(x)), 0), expected, 1) < tolerance);
}

TEMPLATE_TEST_CASE("an activation's slope is its derivative", "", Tanh, Sigmoid, Relu, Softplus) {
  for (const double x : {-3.0, -0.2, 0.1, 2.0}) {
    const double slope = gradient([](const auto& v) { return TestType::value(v[0]); }, Vector<double, 1>(x))[0];
    CHECK(TestType::slope(TestType::value(x)) == Approx(slope).margin(1e-14));
  }
}

TEST_CASE("a network far past Eigen's limit on fixed sizes compiles") {
  STATIC_REQUIRE(Mlp<double, Layers<4, 32, 1>>::weight_count == 193);
  const Mlp<double, Layers<4, 200, 200, 1>> large;
  CHECK(large(Vector<double, 4>(1, 2, 3, 4))[0] == 0);
}
