#pragma once

// Plant models learnt from recorded or streaming inputs and outputs.

#include <costate/identify/fit.hpp>
#include <costate/identify/stream.hpp>
