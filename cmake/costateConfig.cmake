include(CMakeFindDependencyMacro)

if(NOT TARGET Eigen3::Eigen)
  find_dependency(Eigen3 NO_MODULE)
  if(Eigen3_VERSION VERSION_LESS 3.4)
    set(costate_FOUND FALSE)
    set(costate_NOT_FOUND_MESSAGE "costate needs Eigen 3.4 or later, but found ${Eigen3_VERSION}")
    return()
  endif()
endif()

include(${CMAKE_CURRENT_LIST_DIR}/costateTargets.cmake)
