#pragma once

#include <deque>

#include <costate/identify/quasi_newton.hpp>
#include <costate/identify/simulation_error.hpp>
#include <costate/model/linearisation.hpp>

namespace costate::identify::detail {

/// Minimises, over simulations of 1, 4, 16, ... steps,
///
///     mean over lengths of log(mean squared error) + decay · |w|² / (independent samples).
///
/// The logarithm lets every length count alike, and makes the penalty fade as the data get cleaner. Measurement noise
/// biases a one-step fit, since it is in the regressors; in a simulation it is only in the first window.
template <LearntPlant Model>
class Refinement {
  using Net = typename Model::NetworkType;
  using S = typename Model::Scalar;
  using Outputs = Vector<double, Model::outputs>;
  using Policy = typename Replay<Model>::Policy;

 public:
  Refinement(std::span<const Transition> transitions, int max_horizon, int threads) : transitions_(transitions) {
    Index longest = 1;
    for (const Transition& each : transitions) longest = clamp(each.remaining(), longest, Index{max_horizon});
    for (int horizon = 1; 2 * horizon <= longest; horizon *= 4) lengths_.emplace_back(transitions, horizon, threads);
    lengths_.emplace_back(transitions, static_cast<int>(longest), threads);
  }

  /// Takes in longer simulations as the model comes to follow them. Those of an unstable or chaotic plant, which no
  /// model can follow, stay out. Returns the longest that was used.
  int refine(Model& model, double decay, int max_iterations) {
    std::size_t active = 1;
    for (bool first = true, grew = true; grew; first = false) {  // each pass but the first and last adds a length
      const std::size_t before = active;
      if (active < lengths_.size() && follows(model, active)) ++active;
      while (active < lengths_.size() && mean_error(model, active) < 0.2) ++active;  // no need for a stage between
      grew = first || active > before;
      descend(model, decay, active, 1, grew ? (max_iterations + 3) / 4 : max_iterations);
    }
    discount_short_lengths(model, decay, active, max_iterations);
    return lengths_[active - 1].horizon();
  }

  [[nodiscard]] int iterations() const { return iterations_; }

 private:
  /// Errors below this share of an output's spread are rounding, as far as the fit goes.
  static constexpr double floor = std::same_as<S, float> ? 1e-5 : 1e-7;

  [[nodiscard]] static Outputs spread(const Model& model) {
    return convert<double>(slice<0, Model::outputs>(model.input.unit));
  }

  [[nodiscard]] static Outputs relative_errors(const Model& model, SimulationError<Model>& length) {
    return length.relative_errors(Replay<Model>::policy(model), spread(model)).cwiseMax(floor);
  }

  /// The error over one length, where 1 is that of guessing the outputs' mean.
  [[nodiscard]] double mean_error(const Model& model, std::size_t length) {
    return relative_errors(model, lengths_[length]).norm() / std::sqrt(Model::outputs);
  }

  /// Whether simulations of one length stay with the record. Noise makes the errors large too, but at every length.
  [[nodiscard]] bool follows(const Model& model, std::size_t length) {
    return mean_error(model, length) < clamp(2 * mean_error(model, length - 1), 0.7, 1.05);
  }

  /// If one step is predicted hardly better than the longest simulation, short ones mostly show the noise of their
  /// first window, and bias the model towards damping it. So a fit that all but ignores them is tried. It is kept if
  /// its log error falls by more than overfitting would explain: weights ÷ independent samples, as Akaike counts it.
  void discount_short_lengths(Model& model, double decay, std::size_t active, int max_iterations) {
    const double longest = mean_error(model, active - 1);
    const double crowding = Net::weight_count / static_cast<double>(transitions_.size() * Model::outputs);
    if (active == 1 || mean_error(model, 0) < longest / 2 || crowding > 0.1) return;
    Model trial = model;
    descend(trial, decay, active, 0.02, max_iterations);
    const double overfit = crowding * lengths_[active - 1].correlation_time(trial);
    if (std::log(longest / mean_error(trial, active - 1)) > max(overfit, 0.05)) model = trial;
  }

  /// Each weight's share of the penalty. The linear path and the biases are held only loosely.
  [[nodiscard]] Eigen::VectorXd penalty(double decay) const {
    Net shares;
    shares.weights().setOnes();
    for (std::size_t i = 0; i + 1 < Net::layers.size(); ++i)
      shares.layer(i).template rightCols<1>().setConstant(static_cast<S>(0.1));
    shares.layer(Net::layers.size() - 1).rightCols(Net::inputs + 1).setConstant(static_cast<S>(0.01));
    return shares.weights().template cast<double>() *
           (decay / Model::outputs / static_cast<double>(transitions_.size()));
  }

  /// The Gauss-Newton matrix of the one-step term, over a sample of the transitions, with the penalty's.
  [[nodiscard]] LeastSquares<double> metric(const Model& model, const Eigen::VectorXd& penalty) {
    const Outputs errors = relative_errors(model, lengths_[0]).cwiseProduct(spread(model));
    constexpr double ridge = 1e-3;  // keeps the first steps short where the data say nothing
    const Index count = min(std::ssize(transitions_), Index{1000});
    LeastSquares<double> rows(Net::weight_count, 0);
    Linearisation<Net> local;
    for (Index i = 0; i < count; ++i) {
      const Transition& at = transitions_.data()[i * std::ssize(transitions_) / count];
      local.at(model.network, convert<S>(model.scaled_features(at.recording->window<Model>(at.k))));
      for (int k = 0; k < Model::outputs; ++k) {
        const double weight =
            model.output.unit[k] / errors[k] * sqrt(2.0 / static_cast<double>(count * Model::outputs));
        rows.add(weight * local.gradients().col(k).template cast<double>());
      }
    }
    for (Index j = 0; j < Net::weight_count; ++j)
      rows.add(sqrt(2 * penalty[j] + ridge) * Eigen::VectorXd::Unit(Net::weight_count, j));
    return rows;
  }

  /// Fits the first `active` lengths. Each but the longest counts `short_share` times as much as that one.
  void descend(Model& model, double decay, std::size_t active, double short_share, int max_iterations) {
    Eigen::VectorXd shares = Eigen::VectorXd::Constant(static_cast<Index>(active), short_share);
    shares[shares.size() - 1] = 1;
    shares /= shares.sum();
    std::vector<double> floors;
    for (std::size_t i = 0; i < active; ++i) {  // each output counts by its own error, so a noisy one drowns no other
      const Outputs errors = relative_errors(model, lengths_[i]);
      lengths_[i].set_units(errors.cwiseProduct(spread(model)));
      floors.push_back(square(floor) * errors.cwiseInverse().squaredNorm());
    }
    const Eigen::VectorXd holds = penalty(decay * lengths_[active - 1].correlation_time(model));
    Policy policy = Replay<Model>::policy(model);
    Eigen::VectorXd slope;
    const auto objective = [&](const Eigen::VectorXd& w, Eigen::VectorXd& gradient) {
      policy.model.weights() = w.cast<S>();
      gradient = 2 * holds.cwiseProduct(w);
      double sum = gradient.dot(w) / 2;
      for (std::size_t i = 0; i < active && sum < infinity; ++i) {
        const double squares = lengths_[i].value(policy, slope) + floors[i];
        sum += shares.data()[i] * std::log(squares);
        gradient += shares.data()[i] / squares * slope;
      }
      return sum;
    };
    Eigen::VectorXd w = model.network.weights().template cast<double>();
    LeastSquares<double> rows = metric(model, holds);
    iterations_ += minimise<double>(objective, rows, max_iterations, w);
    model.network.weights() = w.cast<S>();
  }

  std::span<const Transition> transitions_;
  std::deque<SimulationError<Model>> lengths_;
  int iterations_ = 0;
};

}  // namespace costate::identify::detail
