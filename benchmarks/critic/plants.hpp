#pragma once

#include <costate/irl.hpp>

// The plants on which policy iteration is tested and timed, with their optimal critics.

namespace plants {

using namespace costate;

/// [-size, size]ⁿ.
template <int States>
Box<States> cube(double size = 1) {
  return {Vector<double, States>::Constant(-size), Vector<double, States>::Constant(size)};
}

/// u = -K x.
template <int States, int Controls>
struct Gain {
  Vector<double, Controls> operator()(const Vector<double, States>& x) const { return -K.lazyProduct(x); }
  Matrix<double, Controls, States> K;
};

/// g(x) of both examples of Vrabie and Lewis.
struct SineInput {
  static constexpr int states = 2, controls = 1;
  template <class T>
  Vector<T, 2> input_matrix(const Vector<T, 2>& x) const {
    return {T(0), sin(x[0])};
  }
};

/// Their equation (30). V* = ½x₀² + x₁².
struct Example1 : SineInput {
  template <class T>
  Vector<T, 2> drift(const Vector<T, 2>& x) const {
    return {-x[0] + x[1], -0.5 * (x[0] + x[1]) + 0.5 * x[1] * square(sin(x[0]))};
  }

  static auto setup() {
    return irl::Setup(Polynomial<2, 2>(), SineInput(), QuadraticCost<2, 1>({1, 1}, {1}), cube<2>());
  }
  static constexpr auto first_policy = [](const Eigen::Vector2d& x) { return -1.5 * sin(x[0]) * (x[0] + x[1]); };
  static Eigen::Vector3d optimum() { return {0.5, 0, 1}; }
  static constexpr int intervals_per_run = 6;
};

/// Their equation (31). V* = ½x₀² + x₁² + x₁⁴.
struct Example2 : SineInput {
  template <class T>
  Vector<T, 2> drift(const Vector<T, 2>& x) const {
    return {-x[0] + x[1] + 2 * x[1] * square(x[1]),
            -0.5 * (x[0] + x[1]) + 0.5 * x[1] * (1 + 2 * square(x[1])) * square(sin(x[0]))};
  }

  static auto setup() {
    const auto q = [](const auto& x) { return x.squaredNorm() + 2 * square(square(x[1])); };
    return irl::Setup(Polynomial<2, 2, 4>(), SineInput(), separable_cost<1>(q, {1}), cube<2>());
  }
  static constexpr auto first_policy = [](const Eigen::Vector2d& x) {
    return -0.5 * sin(x[0]) * x[1] * (3 - 0.2 * square(x[0]) + 12 * square(x[1]));
  };
  static Vector<double, 8> optimum() { return {0.5, 0, 1, 0, 0, 0, 0, 1}; }
  static constexpr int intervals_per_run = 8;
};

/// θ'' = 9.81 sin θ - 0.1 θ' + u, upright at θ = 0.
struct Pendulum {
  static constexpr int states = 2, controls = 1;
  template <class T>
  Vector<T, 2> derivative(const Vector<T, 2>& x, const Vector<T, 1>& u) const {
    return {x[1], 9.81 * sin(x[0]) - 0.1 * x[1] + u[0]};
  }

  static ContinuousLinear<2, 1> linearised() { return {Eigen::Matrix2d{{0, 1}, {9.81, -0.1}}, {0, 1}}; }
  static Gain<2, 1> first_policy() { return {{25, 8}}; }
};

/// Q = I and R = 1, with a quadratic critic and g known.
template <int States, int Controls>
auto unit_setup(const ContinuousLinear<States, Controls>& plant, double size = 1) {
  const QuadraticCost cost(Matrix<double, States, States>::Identity(), Matrix<double, Controls, Controls>::Identity());
  return irl::Setup(Polynomial<States, 2>(), irl::constant_input(plant.B), cost, cube<States>(size));
}

/// The load-frequency model credited to Vrabie, Pastravanu, Abu-Khalaf and Lewis (Automatica, 2009).
inline ContinuousLinear<4, 1> power_system() {
  return {Eigen::Matrix4d{{-0.0665, 11.5, 0, 0}, {0, -2.5, 2.5, 0}, {-9.5, 0, -13.736, -13.736}, {0.6, 0, 0, 0}},
          {0, 0, 13.736, 0}};
}

/// The same with its nominal parameters.
inline ContinuousLinear<4, 1> nominal_power_system() {
  return {Eigen::Matrix4d{{-0.0665, 8, 0, 0}, {0, -3.663, 3.663, 0}, {-6.86, 0, -13.736, -13.736}, {0.6, 0, 0, 0}},
          power_system().B};
}

/// The true power system's Riccati solution for Q = I and R = 1, from 50-digit arithmetic.
inline Vector<double, 10> power_system_optimum() {
  return {0.459970497395, 1.38225587879, 0.103882844803,  0.928498002347,  1.86677973062,
          0.400395614607, 1.15991478558, 0.0533151058744, 0.0603106526461, 2.21057233513};
}

/// The turbocharged diesel engine of Jiang and Jiang (Automatica, 2012).
inline ContinuousLinear<6, 2> diesel_engine() {
  return {Matrix<double, 6, 6>{{-0.4125, -0.0248, 0.0741, 0.0089, 0, 0},
                               {101.5873, -7.2651, 2.7608, 2.8068, 0, 0},
                               {0.0704, 0.0085, -0.0741, -0.0089, 0, 0.02},
                               {0.0878, 0.2672, 0, -0.3674, 0.0044, 0.3962},
                               {-1.8414, 0.099, 0, 0, -0.0343, -0.033},
                               {0, 0, 0, -359, 187.5364, -87.0316}},
          Matrix<double, 6, 2>{{-0.0042, 0.0064}, {-1.036, 1.5849}, {0.0042, 0}, {0.1261, 0}, {0, -0.0168}, {0, 0}}};
}

/// Its cost, with neither f nor g known.
inline auto diesel_setup() {
  return irl::Setup(Polynomial<6, 2>(), irl::unknown_input<2>(Polynomial<6, 1>()),
                    QuadraticCost<6, 2>({1, 1, 0.1, 0.1, 0.1, 0.1}, {1, 1}), cube<6>());
}

/// Its Riccati solution, from 50-digit arithmetic.
inline Vector<double, 21> diesel_optimum() {
  return {127.532474378,   1.08319634443,     33.6600280985,    3.66146351011,   2.80086744421,     0.0234664302728,
          0.0675355961485, 0.0752169355459,   0.0584940658528,  0.0871488289275, 0.000224643860814, 18.8063057198,
          -0.664668463692, 8.31167505079,     0.0024902053541,  0.503927030696,  -0.241822449449,   -0.000199993850405,
          3.37641007065,   0.000722646783155, 0.000574197350345};
}

/// The linearised pendulum's Riccati solution for Q = I and R = 1, in closed form.
inline Eigen::Vector3d pendulum_optimum() {
  const double cross = 9.81 + hypot(9.81, 1);
  const double rate = -0.1 + sqrt(1.01 + 2 * cross);
  return {cross * (rate + 0.1) - 9.81 * rate, 2 * cross, rate};
}

}  // namespace plants
