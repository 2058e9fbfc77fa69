# A user's project. .ci/packaging copies it out of the checkout, with the README's program beside it.
cmake_minimum_required(VERSION 3.21)
project(consumer CXX)

if(COSTATE_REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(costate GIT_REPOSITORY ${COSTATE_REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(costate)
else()
  find_package(costate 0.1 REQUIRED)
endif()

add_executable(first first.cpp)
target_link_libraries(first PRIVATE costate::costate)
