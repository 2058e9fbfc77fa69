#include <fstream>

#include <costate/io/export.hpp>

#include "io/specimens.hpp"
#include "support/catch.hpp"
#include "support/compiled_c.hpp"

using namespace specimens;

namespace {

/// The exported and native controls agree to rounding on 10,000 inputs, some of them far out or not finite.
template <Real S, int References = 0, bool Timed = false, Exportable C>
void check_agrees(const C& native, const ExportOptions& options = {}, const std::string& callers_code = "") {
  const auto source = c_source(native, options);
  INFO(source.status());
  REQUIRE(source);
  const bench::CompiledC library(*source + callers_code);
  REQUIRE(library.passes_self_check());
  const auto exported = library.control<S, (References > 0), Timed>();
  Random random(5);
  double worst = 0;
  double spread = 0;
  for (int i = 0; i < 10'000; ++i) {
    auto x = make_vector<C::states>([&](int) { return static_cast<S>(random.normal() * (i % 4 == 0 ? 3 : 0.5)); });
    if (i % 500 == 0) x[random.index(C::states)] = static_cast<S>(i % 1000 == 0 ? not_a_number : infinity);
    const auto r = make_vector<References>([&](int) { return static_cast<S>(random.normal()); });
    const Context<S, References> at{i % 30 - 3, (i % 30 - 3) * 0.05, r, {}};
    const Vector<double, C::controls> expected = call_with_context(native, at, x).template cast<double>();
    Vector<S, C::controls> u;
    exported(x.data(), r.data(), at.step, u.data());
    worst = max(worst, relative_error(u, expected, 1));
    spread = max(spread, expected.norm());
  }
  CHECK(spread > 0.1);
  CHECK(worst < 200 * std::numeric_limits<S>::epsilon());
}

struct Squashed {
  static constexpr std::string_view name = "*/ not C";
  static auto value(const auto& x) { return x / sqrt(1 + x * x); }
  static auto slope(const auto& y) { return pow(1 - y * y, 1.5); }
};

/// g(x) for doubles alone.
struct LegacyInput {
  static constexpr int states = 2, controls = 2;
  [[nodiscard]] static Matrix<double, 2, 2> input_matrix(const Vector<double, 2>& x) {
    return Matrix<double, 2, 2>{{x[0] > 0 ? 1.0 : 2.0, 0.5}, {0, 3}};
  }
};

struct LegacyBasis {
  static constexpr int inputs = 2, size = 2;
  Vector<double, 2> operator()(const Vector<double, 2>& x) const { return {x[0] * x[1], x[1] * x[1]}; }
  [[nodiscard]] static Matrix<double, 2, 2> jacobian(const Vector<double, 2>& x) {
    return Matrix<double, 2, 2>{{x[1], x[0]}, {0, 2 * x[1]}};
  }
};

auto tracking() { return problem().references(Box<1>({-1}, {1})); }

}  // namespace

TEMPLATE_TEST_CASE("an exported network has its features, scaling, anchor and limits", "", float, double) {
  check_agrees<TestType>(anchored_policy<TestType>());
}

TEST_CASE("references, time, partial observation and every activation are exported") {
  check_agrees<float, 1, true>(scattered(neural_policy<4>(tracking(), observe<1> | with_time, Relu())));
  check_agrees<float>(scattered(neural_policy<3>(problem().control_limits({-infinity}, {1}), Inputs<>(), Sigmoid())));
  check_agrees<float>(scattered(neural_policy<3>(problem(), Inputs<>(), Softplus())));
  check_agrees<float>(scattered(neural_policy<3>(problem(), Inputs<>(), Squashed())));
}

TEST_CASE("exported linear laws take an angle's error the short way round") {
  auto policy = linear_policy(problem().control_limits({-infinity}, {infinity}), angles<0>);
  policy.features.centre[0] = 3.1;
  policy.set_gain({10, 0});
  check_agrees<double>(policy);
  const bench::CompiledC library(*c_source(policy));
  for (const double angle : {-3.1, -3.1 + 2 * pi}) {
    double u = 0;
    CHECK(library.control<double, false, false>()(Vector<double, 2>(angle, 0).data(), nullptr, 0, &u) == 0);
    CHECK(u == Approx(-0.8318530717958605).epsilon(1e-12));
  }
  check_agrees<double>(*lqr(problem()));
}

TEST_CASE("the user's own feature map is translated") {
  const double gain = 0.7;
  const auto map = [gain]<class T>(const Vector<T, 2>& x) {
    const Matrix<double, 2, 2> mix{{1, -2}, {0, 0.5}};
    const Vector<T, 2> y = mix * x;
    return Vector<T, 5>(atan2(y[0], 1 + exp(-square(y[1]))), select(x[0] > 0 && !(x[1] >= 1), sqrt(x[0]), -gain * x[1]),
                        clamp(x.norm(), 0.1, 2) - -1, pow(abs(x[0]), 1.5) + cbrt(x[1]) + erf(x[0]),
                        asinh(x[1]) * sign(x[0]));
  };
  check_agrees<double>(scattered(neural_policy<double, 4>(problem(), map)));
}

TEST_CASE("a feature map that might read the time is asked of the caller, unless the user vouches for it") {
  const auto error = [](const auto& x, const auto& at) { return x[0] - at.reference[0]; };
  check_agrees<float, 1>(scattered(linear_policy<float>(tracking(), error)), {.timeless_features = true});

  const auto ramp = scattered(linear_policy(problem(), [](const auto& x, const auto& at) { return x[0] * at.time; }));
  CHECK(fails_with(c_source(ramp, {.timeless_features = true}).status(), "changes by step 1"));
  const std::string features =
      "void policy_features(const double x[2], long step, double z[1]) { z[0] = x[0] * ((double)step * ";
  check_agrees<double, 0, true>(ramp, {}, features + "0.05); }");
  CHECK_FALSE(bench::CompiledC(*c_source(ramp) + features + "0.051); }").passes_self_check());
}

TEST_CASE("actors are exported with their basis and g(x)") {
  check_agrees<float>(actor<float>());

  const auto basis =
      feature_basis<2>([]<class T>(const Vector<T, 2>& x) { return Vector<T, 2>(cos(x[0]), x[1] * x.norm()); });
  irl::Actor<double, decltype(basis), irl::ConstantInput<2, 2>> own(basis, {Matrix<double, 2, 2>{{1, 0}, {2, 3}}});
  own.critic.weights = {0.4, -0.2};
  own.inverse_weight = Matrix<double, 2, 2>{{2, 1}, {1, 3}};
  check_agrees<double>(own);

  irl::DirectActor<double, decltype(basis), 3> direct(basis);
  scatter(direct.weights, 3);
  check_agrees<double>(direct);
}

TEST_CASE("code written for doubles alone is asked of the caller") {
  irl::Actor<double, LegacyBasis, LegacyInput> legacy({}, {});
  legacy.critic.weights = {0.4, -0.2};
  check_agrees<double>(legacy, {}, R"(
    void policy_input_matrix(const double x[2], double g[4]) { g[0] = x[0] > 0 ? 1 : 2, g[1] = 0.5, g[2] = 0, g[3] = 3; }
    void policy_basis_jacobian(const double x[2], double d[4]) { d[0] = x[1], d[1] = x[0], d[2] = 0, d[3] = 2 * x[1]; })");

  irl::DirectActor<double, LegacyBasis, 1> direct;
  direct.weights = {1, 2};
  check_agrees<double>(direct, {},
                       "void policy_basis(const double x[2], double b[2]) { b[0] = x[0] * x[1], b[1] = x[1] * x[1]; }");
}

TEST_CASE("exported C compiles after a microcontroller's macros") {
  // u = 2 tanh(W₂ tanh(W₁ x + b₁) + b₂)
  using Features = StandardFeatures<2, 0, Inputs<>, AngleForm::wrapped>;
  NeuralPolicy<Mlp<float, Layers<2, 2, 1, 1>>, Features, 2> policy{};
  policy.model.layer(0) << 1, -0.5F, 0.1F, 0.25F, 2, -0.2F;
  policy.model.layer(1) << 0.7F, -1.3F, 0.05F;
  policy.model.layer(2) << 2, 0;
  const bench::CompiledC library(R"(
    #define abs(x) ((x) > 0 ? (x) : -(x))
    #define round(x) ((x) >= 0 ? (long)((x) + 0.5) : (long)((x) - 0.5))
    #define min(a, b) ((a) < (b) ? (a) : (b))
    #define max(a, b) ((a) > (b) ? (a) : (b))
    #define F(text) (text)
    )" + *c_source(policy) + "int still_defined(void) { return max(1, 2); }");
  REQUIRE(library.passes_self_check());
  float u = 0;
  const auto control = library.control<float, false, false>();
  CHECK(control(Vector<float, 2>(0.3F, -0.4F).data(), nullptr, 0, &u) == 0);
  CHECK(abs(u - 1.7585963278872152) < 1e-6);
  CHECK(control(Vector<float, 2>(0.3F, NAN).data(), nullptr, 0, &u) == 1);
  CHECK(u == 0);
}

TEST_CASE("a bad name or weight is refused, and an old file stays") {
  const bench::ScratchFolder folder;
  auto policy = anchored_policy<float>();
  REQUIRE(export_c(folder / "old.c", policy, {.name = "Pole_2"}));
  for (const std::string name : {"", "2pole", "_pole", "my pole", "a-b", "int", "pôle", "x(){}/*", "$", "@BODY"}) {
    CHECK(fails_with(export_c(folder / "old.c", policy, {.name = name}), "must be a C identifier"));
  }
  CHECK(fails_with(c_source(policy, {.check_states = Eigen::MatrixXd::Zero(3, 1)}).status(), "rows of check_states"));
  CHECK(fails_with(c_source(decltype(policy){}).status(), "has not been trained"));
  policy.model.weights()[3] = NAN;
  CHECK(fails_with(export_c(folder / "old.c", policy),
                   "old.c: the controller holds a weight or scale that is not finite"));
  std::ifstream old(folder / "old.c");
  CHECK(std::string(std::istreambuf_iterator<char>(old), {})
            .find("int Pole_2_control(const float state[2], float control[1]);") != std::string::npos);
}
