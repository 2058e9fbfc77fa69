#pragma once

#include <numeric>

#include <costate/irl/regression.hpp>
#include <costate/irl/setup.hpp>
#include <costate/model/polynomial.hpp>

namespace costate::irl::detail {

/// A polynomial fit of ẋ to the data, up to degree `Degree`. It serves only to refuse policies: none is built on it.
/// Only the constructor allocates.
template <Real S, InputKnowledge G, int Degree>
class Motion {
  static constexpr int n = G::states, m = G::controls;

  template <int... Lower>
  static Polynomial<n, (Lower + 1)...> all_degrees(std::integer_sequence<int, Lower...>);
  using Monomials = decltype(all_degrees(std::make_integer_sequence<int, Degree>()));

  /// Where g is unknown, each control also multiplies 1 and every monomial of a lower degree.
  [[nodiscard]] static constexpr int factors_up_to(int degree) {
    return InputModel<G> ? 0 : costate::detail::monomials_up_to(degree - 1, n);
  }
  static constexpr int size = Monomials::size + m * factors_up_to(Degree);

  /// x - ∫ g u ds if g is known and x if not, and then the integrals of the regressors.
  struct MotionTerms {
    static constexpr int columns = n + size;
    using Scalar = S;
    using SampleType = Sample<S, n, m>;
    struct Point {
      Vector<S, n> level;
      Vector<S, Monomials::size> monomials;
      Matrix<S, n, m> g;
    };

    [[nodiscard]] Point point(const SampleType& sample) const {
      return {sample.x, Monomials()(Vector<S, n>(sample.x.cwiseQuotient(reach))), known_input(input, sample.x)};
    }

    [[nodiscard]] Vector<S, columns> increment(const Point& a, const Point& b, const SampleType& start,
                                               const SampleType& end) const {
      Vector<S, columns> step = Vector<S, columns>::Zero();
      add(step, a, start.u, end.elapsed / 2);
      add(step, b, closing_control(start, end, held_control), end.elapsed / 2);
      return step;
    }

    static void add(Vector<S, columns>& sum, const Point& at, const Vector<S, m>& u, S seconds) {
      S* entry = sum.data();
      for (int i = 0; i < n; ++i, ++entry) {
        for (int j = 0; j < m; ++j) *entry -= seconds * at.g(i, j) * u[j];
      }
      for (int k = 0; k < Monomials::size; ++k) *entry++ += seconds * at.monomials.data()[k];
      for (int k = 0; k < factors_up_to(Degree); ++k) {
        for (int j = 0; j < m; ++j) *entry++ += seconds * u[j] * (k == 0 ? 1 : at.monomials[k - 1]);
      }
    }

    /// A linear fit learns most at about a seventh of the region's size, above the noise and below the curvature.
    [[nodiscard]] S weight(const Vector<S, n>& x) const {
      if constexpr (Degree > 1) return distance_weight(x, reach);
      const S spread = 1 + min(25 * x.cwiseQuotient(reach).squaredNorm(), S{1e6});
      return 1 / (spread * spread * spread);
    }

    G input;
    Vector<S, n> reach;
    bool held_control;
  };

 public:
  Motion(const G& input, const Vector<double, n>& reach, const Options& options)
      : terms_{input, convert<S>(reach), options.held_control},
        compensate_(options.compensate_noise),
        moments_(n + size),
        weights_(n, size) {
    fits_.reserve(Degree);
    for (int degree = 1; degree <= Degree; ++degree) fits_.emplace_back(degree);
  }

  /// Each state's equation takes the lowest degree that no higher one clearly beats.
  Status fit(const Recording<S, n, m>& data) {
    moments_.clear(Rows::corrected);
    feed_blocks(data.samples(), terms_, Layout::choose(data.size(), data.runs(), size, Rows::corrected), moments_);
    weights_.setZero();
    error_ = 0;
    for (int i = 0; i < n; ++i) {
      S best = std::numeric_limits<S>::infinity();
      for (Fit& fit : fits_) {
        for (int k = 0; k < n; ++k) fit.map(k, fit.map.cols() - 1) = k == i ? 1 : 0;
        fit.regression.load(moments_, fit.map);
        const Status status = fit.regression.solve(compensate_);
        if (&fit == &fits_.front()) {
          if (!status) return status;
          error_ = max(error_, fit.regression.standard_error(Vector<S, 1>(1 / terms_.reach[i]), i));
        } else if (!status || fit.regression.surplus() < 2 * fit.map.cols() || best < S{1e-3F} ||
                   fit.regression.residual() > S{0.8F} * best) {
          continue;
        }
        best = fit.regression.residual();
        for (int k = 0; k < size; ++k)
          weights_(i, k) = fit.map.row(n + k).head(fit.map.cols() - 1).dot(fit.regression.solution());
      }
    }
    return {};
  }

  /// ẋ.
  Vector<S, n> operator()(const Vector<S, n>& x, const Vector<S, m>& u) const {
    Vector<S, n + size> terms = Vector<S, n + size>::Zero();
    MotionTerms::add(terms, terms_.point({x}), u, 1);
    return make_vector<n>([&](int i) {
      return std::inner_product(terms.data() + n, terms.data() + n + size, &weights_(i, 0), -terms[i]);
    });
  }

  /// The largest standard error on the diagonal of ∂ẋ/∂x, in 1/s: how well a growth rate is known.
  [[nodiscard]] double error() const { return static_cast<double>(error_); }

 private:
  /// The regression on the terms up to one degree.
  struct Fit {
    explicit Fit(int degree)
        : map(Regression<S>::Table::Zero(n + size,
                                         costate::detail::monomials_up_to(degree, n) + m * factors_up_to(degree))),
          regression(map.cols()) {
      const int monomials = costate::detail::monomials_up_to(degree, n) - 1;
      for (int k = 0; k + 1 < map.cols(); ++k) map(n + (k < monomials ? k : k - monomials + Monomials::size), k) = 1;
    }

    typename Regression<S>::Table map;
    Regression<S> regression;
  };

  [[nodiscard]] static Matrix<S, n, m> known_input([[maybe_unused]] const G& input,
                                                   [[maybe_unused]] const Vector<S, n>& x) {
    if constexpr (InputModel<G>) {
      return input_at(input, x);
    } else {
      return Matrix<S, n, m>::Zero();
    }
  }

  MotionTerms terms_;
  bool compensate_;
  Regression<S> moments_;
  std::vector<Fit> fits_;
  Matrix<S, Dynamic, Dynamic, Eigen::RowMajor> weights_;
  S error_ = 0;
};

}  // namespace costate::irl::detail
