#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include <costate/hinf/energy.hpp>

namespace costate::hinf {

struct SearchOptions {
  /// Runs of the trainer over all the inputs.
  int runs = 4000;

  /// The most disturbance energy to try, |w - w₋₁|² / μ + Σ|vᵢ|². Unset, it is 16 (|w₋₁|² + 1) / μ plus 1 a sample.
  std::optional<double> max_energy{};

  std::uint64_t seed = 0;

  Status validate() const {
    const double energy = max_energy.value_or(1);
    return first_failure({require(runs >= 1, "runs", runs, "at least 1"),
                          require(energy > 0 && energy < infinity, "max_energy", energy, "positive and finite")});
  }
};

namespace detail {

/// Hill climbing on the gain. A trainer with guards and implicit steps has no useful derivative, so the moves are
/// random, of the kinds that hurt estimators: wrong weights, biases, bursts, and noise that hides the error.
template <Trainer T>
class DisturbanceSearch {
  using Model = typename T::ModelType;
  using S = typename T::Scalar;

 public:
  DisturbanceSearch(const T& trainer, const Regressors<Model>& inputs, const SearchOptions& options)
      : trainer_(trainer), inputs_(inputs), random_(options.seed), rate_(*trainer.options().rate) {
    trainer_.reset();
    origin_ = trainer_.weights().template cast<double>();
    most_ = sqrt(
        options.max_energy.value_or(16 * (origin_.squaredNorm() + 1) / rate_ + static_cast<double>(inputs.cols())));
  }

  /// Spends a tenth of the runs on starts, then halves the field of climbers in each of four rounds.
  Result<WorstCase> run(int runs) {
    constexpr int rounds = 4;
    std::vector<WorstCase> field;
    for (int i = 0; i <= runs / 10; ++i) field.push_back(judge(start()));
    const auto rank = [&] { std::ranges::sort(field, std::greater(), &WorstCase::gain); };
    for (std::size_t climbers = 1U << (rounds - 1U); climbers > 0; climbers /= 2) {
      rank();
      field.resize(min(climbers, field.size()));
      for (WorstCase& climber : field) climb(climber, (runs - runs / 10 - 1) / rounds / std::ssize(field));
    }
    if (field[0].gain < 0) return failure_;
    return field[0];
  }

 private:
  [[nodiscard]] double size_of(const Disturbance& d) const {
    return sqrt((d.weights - origin_).squaredNorm() / rate_ + d.noise.squaredNorm());
  }

  /// Scales a disturbance into the allowed range, and measures it. The lower end keeps rounding out of the gain.
  WorstCase judge(Disturbance d) {
    const double size = size_of(d);
    const double scale = size > 0 ? clamp(size, most_ / 1000, most_) / size : 1;
    d.weights = origin_ + scale * (d.weights - origin_);
    d.noise *= scale;
    const Result<EnergyMeter> meter = run_under(trainer_, inputs_, d);
    if (!meter) failure_ = meter.status();
    return {std::move(d), meter ? meter->gain() : -1};
  }

  /// Adds to the samples before `end` the noise that makes the weights `to` give the measurements of `from`.
  void disguise(const Eigen::VectorXd& from, const Eigen::VectorXd& to, Index end, Eigen::MatrixXd& noise) const {
    Model before = trainer_.model();
    Model after = before;
    before.weights() = from.cast<S>();
    after.weights() = to.cast<S>();
    for (Index i = 0; i < end; ++i) {
      const InputOf<Model> x = inputs_.col(i);
      noise.col(i) += (before(x) - after(x)).template cast<double>();
    }
  }

  Eigen::VectorXd weight_move(double size) {
    return Eigen::VectorXd::NullaryExpr(T::weight_count, [&] { return random_.normal(); }).eval().normalized() *
           (size * sqrt(rate_));
  }

  /// Wrong weights, which the noise hides for a while.
  Disturbance start() {
    Disturbance d{origin_ + weight_move(most_ * square(random_.uniform())),
                  Eigen::MatrixXd::Zero(T::outputs, inputs_.cols())};
    if (random_.uniform() < 0.5) disguise(origin_, d.weights, random_.index(inputs_.cols() + 1), d.noise);
    return d;
  }

  Disturbance neighbour(const Disturbance& from) {
    Disturbance d = from;
    const double size = size_of(d) * std::pow(10, random_.uniform(-2, 0));
    const Index kind = random_.index(6);
    if (kind < 2) {
      d.weights += weight_move(size);
      if (kind == 1) disguise(from.weights, d.weights, inputs_.cols(), d.noise);
      return d;
    }
    const auto length = static_cast<Index>(std::pow(inputs_.cols() + 1, random_.uniform()));
    const Index middle = random_.index(inputs_.cols());
    const Index first = max(middle - length / 2, Index{0});
    auto span = d.noise.middleCols(first, min(length, inputs_.cols() - first));
    Eigen::MatrixXd shape = Eigen::MatrixXd::Zero(span.rows(), span.cols());
    if (kind == 2) {
      shape = span;  // more or less of the same
    } else if (kind == 3) {
      shape.row(random_.index(T::outputs)).setOnes();
    } else {  // noise that looks like a change of the weights
      Eigen::MatrixXd mimic = Eigen::MatrixXd::Zero(T::outputs, inputs_.cols());
      disguise(d.weights + weight_move(size), d.weights, first + span.cols(), mimic);
      shape = mimic.middleCols(first, span.cols());
    }
    span += (random_.uniform() < 0.5 ? size : -size) * shape.normalized();
    return d;
  }

  void climb(WorstCase& best, Index moves) {
    for (Index move = 0; move < moves; ++move) {
      if (WorstCase next = judge(neighbour(best.disturbance)); next.gain > best.gain) best = std::move(next);
    }
  }

  T trainer_;
  const Regressors<Model>& inputs_;
  Random random_;
  double rate_;
  double most_ = 0;  // the square root of the most energy
  Eigen::VectorXd origin_;
  Status failure_;
};

}  // namespace detail

/// Looks for true weights and noise that give a trainer of any model a large gain (9) on these inputs. The gain that
/// it returns was measured, so it is a lower bound on the worst case, and one above 1 is a counter-example.
template <Trainer T>
Result<WorstCase> search_disturbance(const T& trainer, const Regressors<typename T::ModelType>& inputs,
                                     const SearchOptions& options = {}) {
  if (const Status usable = first_failure({options.validate(), detail::require_gain(trainer, inputs)}); !usable)
    return usable;
  return detail::DisturbanceSearch<T>(trainer, inputs, options).run(options.runs);
}

}  // namespace costate::hinf
