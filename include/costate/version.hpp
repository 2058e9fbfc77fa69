#pragma once

// The build reads the version from these lines.
#define COSTATE_VERSION_MAJOR 0
#define COSTATE_VERSION_MINOR 1
#define COSTATE_VERSION_PATCH 0
