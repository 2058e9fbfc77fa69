# Each dependency is found if it is installed, and fetched at a pinned release if not.
include(FetchContent)

macro(costate_provide_eigen)
  if(NOT TARGET Eigen3::Eigen)
    # No version is asked for: Eigen's own version file accepts 3.4 or 5, but never both.
    find_package(Eigen3 QUIET NO_MODULE)
    if(Eigen3_FOUND AND Eigen3_VERSION VERSION_LESS 3.4)
      message(FATAL_ERROR "costate needs Eigen 3.4 or later, but found ${Eigen3_VERSION} in ${Eigen3_DIR}")
    elseif(NOT Eigen3_FOUND)
      # Naming a folder with no CMakeLists.txt keeps Eigen's own tests and options out of this build.
      FetchContent_Declare(eigen GIT_REPOSITORY https://gitlab.com/libeigen/eigen.git GIT_TAG 3.4.0 GIT_SHALLOW ON
                           SOURCE_SUBDIR Eigen/src)
      FetchContent_MakeAvailable(eigen)
      add_library(Eigen3::Eigen INTERFACE IMPORTED GLOBAL)
      target_include_directories(Eigen3::Eigen INTERFACE ${eigen_SOURCE_DIR})
    endif()
  endif()
endmacro()

macro(costate_provide_catch2)
  find_package(Catch2 QUIET)
  if(NOT Catch2_FOUND)
    FetchContent_Declare(catch2 GIT_REPOSITORY https://github.com/catchorg/Catch2.git GIT_TAG v2.13.10 GIT_SHALLOW ON)
    FetchContent_MakeAvailable(catch2)
  endif()
endmacro()

macro(costate_provide_json)
  find_package(nlohmann_json 3 QUIET)
  if(NOT TARGET nlohmann_json::nlohmann_json)
    FetchContent_Declare(json GIT_REPOSITORY https://github.com/nlohmann/json.git GIT_TAG v3.11.3 GIT_SHALLOW ON)
    FetchContent_MakeAvailable(json)
  endif()
endmacro()
