# Settings for this project's own programs. Nothing here reaches a consumer.
option(COSTATE_NATIVE "Build tests, examples and benchmarks for this processor" ON)
option(COSTATE_OPENMP "Build them with OpenMP, if it is found" ON)
option(COSTATE_WERROR "Treat their warnings as errors" OFF)

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_library(costate_development INTERFACE)
target_link_libraries(costate_development INTERFACE costate::costate)
target_compile_options(costate_development INTERFACE -Wall -Wextra -Wpedantic $<$<BOOL:${COSTATE_WERROR}>:-Werror>)
# GCC reports uninitialised values and bounds wrongly inside Eigen and its own AVX-512 headers.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  target_compile_options(costate_development INTERFACE -Wno-maybe-uninitialized -Wno-uninitialized -Wno-array-bounds
                                                       -Wno-stringop-overflow -Wno-stringop-overread -Wno-psabi)
endif()

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
endif()

if(COSTATE_NATIVE)
  include(CheckCXXCompilerFlag)
  check_cxx_compiler_flag(-march=native COSTATE_HAS_MARCH_NATIVE)
  target_compile_options(costate_development INTERFACE $<$<BOOL:${COSTATE_HAS_MARCH_NATIVE}>:-march=native>)
endif()

if(COSTATE_OPENMP)
  find_package(OpenMP QUIET COMPONENTS CXX)
  target_link_libraries(costate_development INTERFACE $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_CXX>)
  # Threads belong to the trajectories, not to Eigen's products.
  target_compile_definitions(costate_development INTERFACE EIGEN_DONT_PARALLELIZE)
endif()
