#pragma once

#include <costate/cost/quadratic.hpp>
#include <costate/policy/make_policy.hpp>
#include <costate/system/integrators.hpp>

// A workload is a namespace, named as its file is, with `problem()` and `policy<Scalar>(problem)`. Its twin for the
// peers is in peers/workloads.py.

namespace workloads {

using namespace costate;

inline constexpr double gravity = 9.81;

}  // namespace workloads
