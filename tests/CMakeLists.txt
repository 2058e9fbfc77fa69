set(COSTATE_TEST_FILTER "." CACHE STRING "Build only the test files whose FOLDER/NAME matches this regular expression")
set(COSTATE_TEST_OPTIMISATION -O1 CACHE STRING "The optimisation flag for the tests")

costate_provide_catch2()
costate_provide_json()
find_package(Threads REQUIRED)

add_library(costate_test_support OBJECT support/main.cpp support/allocations.cpp)
target_include_directories(costate_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/benchmarks)
target_link_libraries(costate_test_support PUBLIC costate_development Catch2::Catch2 Threads::Threads
                                                  nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
# Eigen's own checks stay on in every build type; one of them is the guard against its allocations.
target_compile_options(costate_test_support PUBLIC ${COSTATE_TEST_OPTIMISATION} -UNDEBUG)
target_compile_definitions(costate_test_support PUBLIC EIGEN_RUNTIME_NO_MALLOC)
set_source_files_properties(support/main.cpp PROPERTIES COMPILE_OPTIONS -O0) # Catch2's runner, in half the time

# One program for each folder of tests, named after the folder of headers that it covers.
file(GLOB test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
list(FILTER test_sources INCLUDE REGEX "${COSTATE_TEST_FILTER}")
foreach(source ${test_sources})
  cmake_path(GET source PARENT_PATH folder)
  if(NOT TARGET test_${folder})
    add_executable(test_${folder})
    target_link_libraries(test_${folder} PRIVATE costate_test_support)
    add_test(NAME ${folder} COMMAND test_${folder})
  endif()
  target_sources(test_${folder} PRIVATE ${source})
endforeach()

foreach(folder errors mpi)
  if("${folder}/" MATCHES "${COSTATE_TEST_FILTER}")
    add_subdirectory(${folder})
  endif()
endforeach()

if("readme/" MATCHES "${COSTATE_TEST_FILTER}")
  add_executable(test_readme ${PROJECT_SOURCE_DIR}/examples/first.cpp)
  target_link_libraries(test_readme PRIVATE costate_development)
  add_test(NAME readme COMMAND test_readme)
  set_tests_properties(readme PROPERTIES PASS_REGULAR_EXPRESSION "training +converged.*poles +stable")
endif()
