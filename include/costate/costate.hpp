#pragma once

// Everything that needs only Eigen. Files are in <costate/io/files.hpp>, which needs nlohmann/json, and training on
// many machines in <costate/sweep/mpi.hpp>.

#include <costate/analysis/evaluate.hpp>
#include <costate/cost/black_box.hpp>
#include <costate/cost/quadratic.hpp>
#include <costate/hinf.hpp>
#include <costate/identify.hpp>
#include <costate/io/export.hpp>
#include <costate/irl.hpp>
#include <costate/ndo.hpp>
#include <costate/optimal/lyapunov.hpp>
#include <costate/system/check.hpp>
#include <costate/system/integrators.hpp>
#include <costate/system/zero_order_hold.hpp>
#include <costate/version.hpp>
