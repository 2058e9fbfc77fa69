#pragma once

// Neural dynamic optimization: training a policy through a known plant.

#include <costate/ndo/advice.hpp>
#include <costate/ndo/learning_operator.hpp>
#include <costate/ndo/train.hpp>
