#pragma once

#include <costate/ndo/descent.hpp>
#include <costate/ndo/summary.hpp>

namespace costate::ndo {

/// How a policy did on the validation starts. Fewer blow-ups come before a lower cost.
struct Score {
  Index blown_up = std::numeric_limits<Index>::max();
  double finite_mean = infinity;  ///< over all starts, with those that blew up counted as zero

  [[nodiscard]] double cost() const { return blown_up == 0 ? finite_mean : infinity; }
  [[nodiscard]] bool beats(const Score& other, double margin = 0) const {
    return blown_up != other.blown_up ? blown_up < other.blown_up : finite_mean < other.finite_mean - margin;
  }
};

/// All that a trainer needs to continue exactly, given the same problem and options, as plain data.
template <TrainablePolicy Policy>
struct Checkpoint {
  Policy best;
  Policy current;  ///< the scaling and anchor of this run of steps; its weights are in `descent`
  Summary summary{};
  bool begun = false;
  DescentState<typename Policy::Scalar> descent{};
  Vector<double, Policy::states> state_unit = Vector<double, Policy::states>::Ones();

  Score best_score{};
  Score milestone{};          ///< this run's score when it last made real progress
  Score before_escalation{};  ///< the best score when this run began
  int idle_checks = 0;        ///< validations since the milestone or the last halving of the rate
  int idle_halvings = 0;      ///< halvings since the milestone

  Eigen::VectorXd open_loop_costs{};  ///< the least found from each validation start; empty until looked for
  double followed_cost = infinity;    ///< the best policy's cost when it last served as their guess
  bool explored = false;              ///< whether guesses other than the policy have been tried for them
  bool many_valleys = false;          ///< whether such guesses have done better
};

}  // namespace costate::ndo
