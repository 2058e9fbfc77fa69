#pragma once

// Online trainers that keep small disturbances from causing large prediction errors, and the analysis of their energy
// gain. Equation numbers are those of Hassibi and Kailath, "H∞ Optimal Training Algorithms and their Relation to
// Backpropagation".

#include <costate/hinf/backprop.hpp>
#include <costate/hinf/certificate.hpp>
#include <costate/hinf/gauss_newton.hpp>
#include <costate/hinf/linear_norm.hpp>
#include <costate/hinf/memory.hpp>
#include <costate/hinf/search.hpp>
#include <costate/hinf/second_order.hpp>
