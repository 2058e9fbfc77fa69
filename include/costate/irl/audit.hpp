#pragma once

#include <costate/irl/blocks.hpp>

namespace costate::irl::detail {

/// Holds a policy against a critic on recorded data, without fitting anything. From each block it reads two numbers:
/// the critic's value, corrected to what it would be had the policy been applied, and the policy's cost so far.
template <Real S>
class Audit final : public BlockSink<S> {
 public:
  using View = typename BlockSink<S>::View;

  explicit Audit(const View& critic) : critic_(critic) {}

  void take(const View& mean, const View& /*contrast*/, S /*weight*/, bool opens) override {
    const Eigen::Vector2d now(mean.head(critic_.size()).dot(critic_), -mean[critic_.size()]);
    if (opens) {
      close_segment();
      start_ = now;
    }
    change_ = now - start_;
  }

  /// Call it after the last block.
  void close_segment() {
    const Eigen::Vector2d segment(change_.sum(), change_[1]);
    sums_ += segment;
    products_ += segment * segment.transpose();
    change_.setZero();
  }

  /// (cost - fall in V) ÷ cost: 0 for the policy that the critic evaluates, and negative for a better one.
  [[nodiscard]] double excess() const { return sums_[0] / sums_[1]; }

  /// The variance of `excess`, from the scatter between segments.
  [[nodiscard]] double variance() const {
    const Eigen::Vector2d deviation(1, -excess());
    return max(deviation.dot(products_ * deviation), 0) / square(sums_[1]);
  }

  /// How many equally costly segments the data are worth.
  [[nodiscard]] double segments() const { return square(sums_[1]) / products_(1, 1); }

 private:
  View critic_;
  Eigen::Vector2d start_ = Eigen::Vector2d::Zero(), change_ = Eigen::Vector2d::Zero();
  Eigen::Vector2d sums_ = Eigen::Vector2d::Zero();  // over segments, of (cost - fall in V, cost)
  Eigen::Matrix2d products_ = Eigen::Matrix2d::Zero();
};

}  // namespace costate::irl::detail
