# A type that misses a requirement gets a compile error that names it.
add_library(no_mistake OBJECT mistakes.cpp)
target_link_libraries(no_mistake PRIVATE costate_development)

set(number 0)
foreach(message "static constexpr int states" "continuous plant needs" "not std::sin" "cannot branch" "Eigen expression"
                "stage cost must be callable")
  math(EXPR number "${number} + 1")
  add_test(NAME mistake_${number}
           COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -DMISTAKE=${number} -I${PROJECT_SOURCE_DIR}/include
                   "-I$<JOIN:$<TARGET_PROPERTY:Eigen3::Eigen,INTERFACE_INCLUDE_DIRECTORIES>,;-I>"
                   ${CMAKE_CURRENT_SOURCE_DIR}/mistakes.cpp
           COMMAND_EXPAND_LISTS)
  set_tests_properties(mistake_${number} PROPERTIES PASS_REGULAR_EXPRESSION "failed[^\n]*costate: [^\n]*${message}")
endforeach()
