#pragma once

#include <costate/identify/recording.hpp>
#include <costate/sweep/sweep.hpp>

namespace costate::identify::detail {

/// Fitting a model as a control problem. The state is the window, the control is the change in the outputs, the policy
/// is the model's network, and the reference holds the next output, the weight of its error, and the next input.
template <LearntPlant Model>
struct Replay {
  static constexpr int states = Model::window_size, controls = Model::outputs;
  static constexpr int references = 2 * controls + Model::controls;

  template <Number T, ContextType At>
  [[nodiscard]] Vector<T, states> step(const Vector<T, states>& x, const Vector<T, controls>& u, const At& at) const {
    return Model::advance(x, make_vector<controls>([&](int i) { return x[i] + u[i]; }),
                          slice<2 * controls, Model::controls>(at.reference));
  }

  struct Cost {
    template <Number T, ContextType At>
    T operator()(const Vector<T, states>& x, const Vector<T, controls>& u, const At& at) const {
      T sum = 0;
      for (int i = 0; i < controls; ++i) sum += square(at.reference[controls + i] * (x[i] + u[i] - at.reference[i]));
      return sum;
    }
  };

  struct Features {
    template <Number T>
    Vector<T, states> operator()(const Vector<T, states>& x) const {
      return Model::features(x);
    }
  };

  using Policy = NeuralPolicy<typename Model::NetworkType, Features, states, references>;
  using Task = Problem<Replay, Cost, NoCost, NoConstraints, references>;

  [[nodiscard]] static Policy policy(const Model& model) {
    return {.features = {}, .model = model.network, .input = model.input, .output = model.output};
  }
};

/// The mean squared error of simulations of one length that start from measured windows, and its gradient, by the
/// sweep. Its time is bounded however long the recordings are.
template <LearntPlant Model>
class SimulationError {
  using Plant = Replay<Model>;
  using Outputs = Vector<double, Model::outputs>;

 public:
  using Policy = typename Plant::Policy;

  SimulationError(std::span<const Transition> transitions, int horizon, int threads)
      : transitions_(transitions), problem_(make_problem(horizon)), sweep_(problem_, threads) {
    constexpr Index max_steps = 16384;
    const int stride = (horizon + 3) / 4;  // each transition is in about four simulations
    std::vector<Index> candidates;
    for (Index i = 0; i < std::ssize(transitions); ++i) {
      if ((transitions.data()[i].k + 1 - Model::history) % stride == 0) candidates.push_back(i);
    }
    Random random;
    Index wanted = max(max_steps / horizon, Index{16});
    for (Index i = 0; i < std::ssize(candidates); ++i) {  // a random subset, which no periodic signal can alias with
      if (random.index(std::ssize(candidates) - i) >= wanted) continue;
      --wanted;
      starts_.push_back(candidates.data()[i]);
      terms_ += static_cast<double>(length_from(starts_.back()));
    }
  }
  SimulationError(const SimulationError&) = delete;  // the problem points back here
  SimulationError& operator=(const SimulationError&) = delete;

  [[nodiscard]] int horizon() const { return problem_.horizon(); }

  /// Each output's error is divided by its unit.
  void set_units(const Outputs& units) { weights_ = units.cwiseInverse(); }

  /// The mean over steps of the squared errors, summed over the outputs. Infinite if a simulation blew up.
  [[nodiscard]] double value(const Policy& policy) {
    return per_step(sweep_.cost(policy, std::ssize(starts_), source()));
  }

  /// The same, with its gradient.
  [[nodiscard]] double value(const Policy& policy, Eigen::VectorXd& gradient) {
    const BatchCost cost = sweep_.cost_and_gradient(policy, std::ssize(starts_), source());
    gradient = sweep_.gradient() * (static_cast<double>(starts_.size()) / terms_);
    return cost.overflowed > 0 ? infinity : per_step(cost);
  }

  /// The root-mean-square error of each output, in units of `spread`.
  [[nodiscard]] Outputs relative_errors(const Policy& policy, const Outputs& spread) {
    const Outputs kept = weights_;
    const Outputs result = make_vector<Model::outputs>([&](int i) {
      weights_ = Outputs::Unit(i) / spread[i];
      return sqrt(value(policy));
    });
    weights_ = kept;
    return result;
  }

  /// How many samples of the errors are worth one independent sample: 1 + 2 Σ ρ², where ρ is their autocorrelation.
  [[nodiscard]] double correlation_time(const Model& model) const {
    constexpr Index max_lag = 32;
    Eigen::MatrixXd products = Eigen::MatrixXd::Zero(Model::outputs, max_lag + 1);
    Eigen::MatrixXd errors(Model::outputs, horizon());
    for (const Index start : starts_) {
      const Transition& first = transitions_.data()[start];
      auto window = first.recording->window<Model>(first.k);
      for (Index k = 0; k < length_from(start); ++k) {
        const Vector<double, Plant::references> next = reference(start, k);
        const Outputs y = model.predict(window);
        for (int i = 0; i < Model::outputs; ++i) errors(i, k) = y[i] - next[i];
        window = Model::advance(window, y, slice<2 * Model::outputs, Model::controls>(next));
        for (Index lag = 0; lag <= min(k, max_lag); ++lag)
          products.col(lag) += errors.col(k).cwiseProduct(errors.col(k - lag));
      }
    }
    double sum = 0;
    for (int i = 0; i < Model::outputs; ++i)
      sum += products(i, 0) > 0 ? 2 * (products.row(i) / products(i, 0)).squaredNorm() - 1 : 1;
    return std::isfinite(sum) ? sum / Model::outputs : 1;
  }

 private:
  [[nodiscard]] Index length_from(Index start) const {
    return min(transitions_.data()[start].remaining(), Index{horizon()});
  }
  [[nodiscard]] double per_step(const BatchCost& cost) const { return cost ? cost.finite_sum / terms_ : infinity; }

  /// A scenario's own reference holds the number of its first transition.
  [[nodiscard]] auto source() const {
    return [this](Index index) {
      const Transition& first = transitions_.data()[starts_.data()[index]];
      typename Plant::Task::ScenarioType scenario{.start = first.recording->window<Model>(first.k)};
      scenario.reference[0] = static_cast<double>(starts_.data()[index]);
      return scenario;
    };
  }

  /// Past the end of its recording, a simulation goes on under the last input, and its errors count for nothing.
  [[nodiscard]] Vector<double, Plant::references> reference(Index start, Index step) const {
    const Index remaining = transitions_.data()[start].remaining();
    const Transition& now = transitions_.data()[start + min(step, remaining - 1)];
    const Eigen::MatrixXd& inputs = now.recording->inputs;
    const double share = step < remaining ? 1 : 0;
    return make_vector<Plant::references>([&](int i) {
      if (i < Model::outputs) return now.recording->outputs(i, now.k + 1);
      if (i < 2 * Model::outputs) return share * weights_[i - Model::outputs];
      return inputs(i - 2 * Model::outputs, min(now.k + 1, inputs.cols() - 1));
    });
  }

  [[nodiscard]] typename Plant::Task make_problem(int horizon) const {
    return Problem(Plant(), typename Plant::Cost())
        .horizon(horizon)
        .reference_signal([this](double time, const Object auto& scenario) -> Vector<double, Plant::references> {
          return reference(static_cast<Index>(scenario.reference.data()[0]), static_cast<Index>(time));
        });
  }

  std::span<const Transition> transitions_;
  std::vector<Index> starts_;
  double terms_ = 0;
  Outputs weights_ = Outputs::Ones();
  typename Plant::Task problem_;
  Sweep<typename Plant::Task, Policy> sweep_;
};

}  // namespace costate::identify::detail
