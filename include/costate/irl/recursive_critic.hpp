#pragma once

#include <costate/irl/known_input.hpp>
#include <costate/linalg/recursive_least_squares.hpp>

namespace costate::irl::detail {

/// Follows the critic of the running policy row by row, where a row is the difference of two blocks in succession.
///
/// A window is kept by two estimators that restart in turn, the older of which answers: it has seen between half a
/// window and a whole one. Taking old rows out of a single estimator would not be stable in float.
template <Real S, KnownInputSetup P>
class RecursiveCritic {
  static constexpr int size = P::BasisType::size;
  static constexpr S vague = 1e12F;  // the variance of a scaled weight before any row

 public:
  RecursiveCritic(const Options& options, RegionNorm<S>& norm)
      : averager_({options.rows == Rows::paper ? 1 : options.row_samples, 256}),
        estimators_(options.window > 0 ? 2 : 1,
                    RecursiveLeastSquares<S>(size, vague, static_cast<S>(options.forgetting))),
        units_(make_vector<size>([&](int j) { return norm.of_function(j); })),
        half_window_(options.window / 2) {}

  void add(const PolicyTerms<S, P>& terms, const Sample<S, P::states, P::controls>& sample) {
    const auto point = terms.point(sample);
    const auto increment =
        terms.increment(std::exchange(last_point_, point), point, std::exchange(last_sample_, sample), sample);
    if (!averager_.add(terms, sample, point, increment)) return;
    const auto& block = averager_.block();
    const Vector<S, size + 1> row = block.mean - std::exchange(previous_, block.mean);
    if (block.opens) return;
    if (half_window_ > 0 && rows_ > 0 && rows_ % half_window_ == 0) {
      estimators_[older_].restart();
      older_ = 1 - older_;
    }
    const Vector<S, size> scaled = row.template head<size>().cwiseQuotient(units_);
    bool taken = false;
    for (auto& estimator : estimators_) taken = estimator.update(scaled, row[size]).ok();
    if (taken) ++rows_;
  }

  /// Forgets the rows so far, which were another policy's.
  void restart() {
    for (auto& estimator : estimators_) estimator.restart();
    averager_.cut();
    rows_ = 0;
  }

  [[nodiscard]] Vector<S, size> weights() const { return estimators_[older_].weights().cwiseQuotient(units_); }

 private:
  BlockAverager<PolicyTerms<S, P>> averager_;
  std::vector<RecursiveLeastSquares<S>> estimators_;
  typename PolicyTerms<S, P>::Point last_point_;
  Sample<S, P::states, P::controls> last_sample_;
  Vector<S, size> units_;
  Vector<S, size + 1> previous_ = Vector<S, size + 1>::Zero();
  Index half_window_, rows_ = 0;
  std::size_t older_ = 0;
};

}  // namespace costate::irl::detail
