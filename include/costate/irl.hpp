#pragma once

// Integral policy iteration (Vrabie and Lewis, 2009): the optimal controller of ẋ = f(x) + g(x) u from samples alone.

#include <costate/irl/kleinman.hpp>
#include <costate/irl/learn.hpp>
#include <costate/irl/learner.hpp>
#include <costate/irl/probe.hpp>
#include <costate/irl/rig.hpp>
#include <costate/irl/tracking.hpp>
#include <costate/model/polynomial.hpp>
