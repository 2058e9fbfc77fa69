#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include <costate/system/context.hpp>

// What a policy's network reads. A feature map is `map(x)` or `map(x, at)` on any scalar type, giving a vector.

namespace costate {

template <int... Entries>
using Indices = std::integer_sequence<int, Entries...>;

/// A choice among the built-in features. Join choices with `|`: `angles<1> | observe<0, 1> | with_time`.
template <Object Angles = Indices<>, Object Observed = Indices<>, bool Time = false>
struct Inputs {};

/// These states are angles, so that the policy is the same after a full turn.
template <int... States>
inline constexpr Inputs<Indices<States...>> angles{};

/// The policy sees only these states.
template <int... States>
inline constexpr Inputs<Indices<>, Indices<States...>> observe{};

/// The policy sees the step number, as a problem with a deadline needs.
inline constexpr Inputs<Indices<>, Indices<>, true> with_time{};

template <int... A, int... O, bool T, int... MoreA, int... MoreO, bool MoreT>
constexpr auto operator|(Inputs<Indices<A...>, Indices<O...>, T> /*left*/,
                         Inputs<Indices<MoreA...>, Indices<MoreO...>, MoreT> /*right*/) {
  return Inputs<Indices<A..., MoreA...>, Indices<O..., MoreO...>, T || MoreT>();
}

/// One built-in feature, as data.
struct Feature {
  enum class Kind : std::uint8_t {
    state,      ///< x[index]
    sine,       ///< sin x[index]
    cosine,     ///< cos x[index]
    wrapped,    ///< wrap_angle(x[index] - centre[index])
    reference,  ///< r[index]
    progress,   ///< step ÷ horizon, held at its last value after the horizon
  };
  Kind kind;
  int index;
};

/// A network reads an angle's sine and cosine; a linear policy reads its error, taken the short way round.
enum class AngleForm : std::uint8_t { sine_and_cosine, wrapped };

template <int States, int References, Object Choice, AngleForm Form>
struct StandardFeatures;

/// The observed states, then the reference, then the time if it was asked for.
template <int States, int References, int... Angles, int... Observed, bool Time, AngleForm Form>
struct StandardFeatures<States, References, Inputs<Indices<Angles...>, Indices<Observed...>, Time>, Form> {
  static_assert(((Angles >= 0 && Angles < States) && ...), "costate: angles<...> names a state that the plant lacks");
  static_assert(((Observed >= 0 && Observed < States) && ...),
                "costate: observe<...> names a state that the plant lacks");

  [[nodiscard]] static constexpr bool is_angle([[maybe_unused]] int state) { return ((state == Angles) || ...); }
  [[nodiscard]] static constexpr bool is_observed([[maybe_unused]] int state) {
    return sizeof...(Observed) == 0 || ((state == Observed) || ...);
  }

  static constexpr int size = [] {
    int count = References + (Time ? 1 : 0);
    for (int i = 0; i < States; ++i) {
      if (is_observed(i)) count += is_angle(i) && Form == AngleForm::sine_and_cosine ? 2 : 1;
    }
    return count;
  }();

  static constexpr std::array<Feature, size> list = [] {
    std::array<Feature, size> features{};
    auto next = features.begin();
    for (int i = 0; i < States; ++i) {
      if (!is_observed(i)) continue;
      if (is_angle(i) && Form == AngleForm::sine_and_cosine) {
        *next++ = {Feature::Kind::sine, i};
        *next++ = {Feature::Kind::cosine, i};
      } else {
        *next++ = {is_angle(i) ? Feature::Kind::wrapped : Feature::Kind::state, i};
      }
    }
    for (int i = 0; i < References; ++i) *next++ = {Feature::Kind::reference, i};
    if (Time) *next = {Feature::Kind::progress, 0};
    return features;
  }();

  template <Number T>
  Vector<T, size> operator()(const Vector<T, States>& x, const Context<T, References>& at) const {
    Vector<T, size> z;
    [&]<int... I>(Indices<I...>) { ((z[I] = value<list[I]>(x, at)), ...); }(std::make_integer_sequence<int, size>());
    return z;
  }

  Vector<double, States> centre = Vector<double, States>::Zero();
  int horizon = 1;

 private:
  template <Feature This, Number T>
  [[nodiscard]] T value(const Vector<T, States>& x, const Context<T, References>& at) const {
    using enum Feature::Kind;
    using S = ScalarOf<T>;
    if constexpr (This.kind == state) return x[This.index];
    if constexpr (This.kind == sine) return sin(x[This.index]);
    if constexpr (This.kind == cosine) return cos(x[This.index]);
    if constexpr (This.kind == wrapped) return wrap_angle(x[This.index] - static_cast<S>(centre[This.index]));
    if constexpr (This.kind == reference) return at.reference[This.index];
    if constexpr (This.kind == progress)
      return static_cast<S>(clamp(at.step, 0, horizon - 1)) / static_cast<S>(horizon);
  }
};

/// A `StandardFeatures`, whose `list` says what it computes.
template <class F>
concept BuiltInFeatures = std::same_as<typename decltype(F::list)::value_type, Feature>;

/// Whether built-in features have one of this kind. What the user's own map reads is not known.
template <BuiltInFeatures F>
[[nodiscard]] consteval bool has_feature(Feature::Kind kind) {
  return std::ranges::any_of(F::list, [&](const Feature& feature) { return feature.kind == kind; });
}

/// Any feature map's value, as a plain vector.
template <Object F, Number T, int States, int References>
[[nodiscard]] auto features_of(const F& map, const Vector<T, States>& x, const Context<T, References>& at) {
  static_assert(CallableWithContext<const F, Context<T, References>, Vector<T, States>>,
                "costate: a feature map must be callable as map(x) or map(x, at) on any scalar type");
  return detail::as_vector<T>(call_with_context(map, at, x));
}

}  // namespace costate
