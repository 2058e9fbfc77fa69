#include <costate/core/parallel.hpp>
#include <costate/core/samplers.hpp>
#include <costate/linalg/definite.hpp>

#include "support/catch.hpp"

using namespace costate;

TEST_CASE("a status joins its parts, and cuts what does not fit") {
  CHECK(Status(Code::not_finite, "x ", 3, " is ", Eigen::Vector2f(0.5, -1)).message() == "x 3 is [0.5, -1]");
  CHECK(Status(Code::not_finite, Eigen::VectorXd::Ones(1000)).message().size() < 400);
  CHECK(require(false, "rate", -1.0, "positive").message() == "rate is -1, but must be positive");
  CHECK(Result<int>(Status(Code::no_solution, "none")).status().code() == Code::no_solution);
  const auto unassignable = [value = 3] { return value; };
  CHECK((*Result(unassignable))() == 3);
}

TEST_CASE("the generator is SplitMix64") {
  Random random(0);
  CHECK(random.bits() == 0xe220a8397b1dcdafU);
  CHECK(random.bits() == 0x6e789e6aa1b965f4U);
}

TEST_CASE("samplers have their stated moments") {
  const auto moments = [](const auto& sampler) {
    Eigen::MatrixXd draws(2, 40'000);
    for (Index i = 0; i < draws.cols(); ++i) {
      Random random = Random(1).fork(static_cast<std::uint64_t>(i));
      draws.col(i) = sampler(random);
    }
    const Eigen::Vector2d mean = draws.rowwise().mean();
    draws.colwise() -= mean;
    return (Matrix<double, 2, 3>() << mean, draws.lazyProduct(draws.transpose()) / draws.cols()).finished();
  };
  using Moments = Matrix<double, 2, 3>;
  CHECK(relative_error(moments(Box<2>({0, -3}, {6, 3})), Moments{{3, 3, 0}, {0, 0, 3}}) < 0.02);
  CHECK(relative_error(moments(Gaussian<2>::correlated({1, 2}, Eigen::Matrix2d{{1, 0}, {1, 1}})),
                       Moments{{1, 1, 1}, {2, 1, 2}}) < 0.02);
  CHECK(relative_error(moments(FixedSet<2>{{0, 1}, {2, 1}}), Moments{{1, 1, 0}, {1, 0, 0}}) < 0.02);
}

TEST_CASE("a parallel reduction merges in task order") {
  std::vector<Index> order;
  std::vector<Index> held(3);
  parallel_reduce(
      50, available_threads(3), [&](Index task, int thread) { held[thread] = task; },
      [&](Index, int thread) { order.push_back(held[thread]); });
  CHECK(order.size() == 50);
  CHECK(std::ranges::is_sorted(order));
}

TEST_CASE("definiteness does not depend on units") {
  const auto check = [](const Eigen::Matrix2d& m, Definiteness kind) { return require_positive("Q", m, kind); };
  const Eigen::Matrix2d rank_one{{0.09, 0.27}, {0.27, 0.81}};
  CHECK(check(Eigen::Matrix2d{{1e12, 0.5}, {0.5, 1e-12}}, Definiteness::definite).ok());
  CHECK(check(rank_one, Definiteness::semidefinite).ok());
  CHECK(fails_with(check(rank_one, Definiteness::definite), "not positive definite"));
  CHECK(fails_with(check(Eigen::Matrix2d{{1e12, 2}, {2, 1e-12}}, Definiteness::semidefinite), "not positive"));
  CHECK(fails_with(check(Eigen::Matrix2d{{1, 0.5}, {0, 1}}, Definiteness::definite), "not symmetric"));
}

TEST_CASE("a segment of a vector is a vector") {
  const Eigen::Vector3d whole(1, 2, 3);
  STATIC_REQUIRE(MatrixLike<decltype(whole.head(2))>);
  STATIC_REQUIRE_FALSE(MatrixLike<decltype(whole.array())>);
  CHECK(Values<2>(whole.tail<2>()).vector == Eigen::Vector2d(2, 3));
}
