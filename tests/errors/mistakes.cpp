// Each MISTAKE from 1 on must fail to compile, with the message that CMakeLists.txt gives. With none, this compiles.

#include <costate/policy/simulate.hpp>
#include <costate/system/integrators.hpp>

using namespace costate;

struct Mass {
#if MISTAKE != 1
  static constexpr int states = 2;
#endif
  static constexpr int controls = 1;

#if MISTAKE == 2
  Vector<double, 2> rate(const Vector<double, 2>& x, const Vector<double, 1>& u) const { return {x[1], u[0]}; }
#else
  template <class T>
  auto derivative(const Vector<T, 2>& x, const Vector<T, 1>& u) const {
#if MISTAKE == 3
    return Vector<T, 2>{x[1], std::sin(x[0]) + u[0]};
#elif MISTAKE == 4
    return Vector<T, 2>{x[1], x[0] > 0 ? u[0] : x[0]};
#elif MISTAKE == 5
    return Vector<T, 2>{x[1], u[0]} + x;
#else
    return Vector<T, 2>{x[1], u[0]};
#endif
  }
#endif
};

int main() {
  using L = Lanes<float>;
#if MISTAKE == 6
  const auto cost = [](const Vector<double, 2>& x) { return x[0]; };
#else
  const auto cost = [](const auto& x, const auto& u) { return x[0] * u[0]; };
#endif
  const auto problem = Problem(rk4(Mass{}, 0.1), cost);
  const Vector<L, 1> u(1);
  return static_cast<int>(problem.stage(problem.next(Vector<L, 2>(0, 0), u, {}), u, {})[0]);
}
