find_package(nlohmann_json 3 REQUIRED)
find_package(benchmark REQUIRED)

function(costate_add_benchmark name source)
  add_executable(bench_${name} ${source})
  target_include_directories(bench_${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_definitions(bench_${name} PRIVATE COSTATE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(bench_${name} PRIVATE costate_development nlohmann_json::nlohmann_json benchmark::benchmark)
endfunction()

# Each file in suites/ is one program.
file(GLOB suites CONFIGURE_DEPENDS suites/*.cpp)
foreach(source ${suites})
  cmake_path(GET source STEM suite)
  costate_add_benchmark(${suite} ${source})
endforeach()

# Each file in suites/per_workload/ is one program for each workload, so that a case builds alone and cases build in
# parallel.
file(GLOB suites CONFIGURE_DEPENDS suites/per_workload/*.cpp)
file(GLOB workloads CONFIGURE_DEPENDS workloads/*.hpp workloads/held_out/*.hpp)
foreach(source ${suites})
  cmake_path(GET source STEM suite)
  foreach(header ${workloads})
    cmake_path(GET header STEM workload)
    costate_add_benchmark(${suite}_${workload} ${source})
    target_compile_definitions(bench_${suite}_${workload} PRIVATE WORKLOAD=${workload} WORKLOAD_HEADER="${header}")
  endforeach()
endforeach()

# liquid-dsp is the yardstick for LMS and RLS. Without it, those cases report no peer.
find_library(COSTATE_LIQUID_LIBRARY liquid)
find_path(COSTATE_LIQUID_INCLUDE_DIR liquid/liquid.h)
if(COSTATE_LIQUID_LIBRARY AND COSTATE_LIQUID_INCLUDE_DIR)
  target_include_directories(bench_estimate SYSTEM PRIVATE ${COSTATE_LIQUID_INCLUDE_DIR})
  target_link_libraries(bench_estimate PRIVATE ${COSTATE_LIQUID_LIBRARY})
  target_compile_definitions(bench_estimate PRIVATE COSTATE_HAS_LIQUID)
endif()

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
target_link_libraries(bench_mpi PRIVATE $<TARGET_NAME_IF_EXISTS:MPI::MPI_CXX>)
set_target_properties(bench_mpi PROPERTIES EXCLUDE_FROM_ALL ON)
