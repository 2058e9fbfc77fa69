set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(MPI_FOUND)
  add_executable(test_mpi ranks.cpp)
  target_include_directories(test_mpi PRIVATE ..)
  target_link_libraries(test_mpi PRIVATE costate_development MPI::MPI_CXX)
  target_compile_options(test_mpi PRIVATE -O1)
  add_test(NAME mpi COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 $<TARGET_FILE:test_mpi>)
  # Open MPI otherwise refuses a container's root user and a machine with one core, and opens network sockets.
  set_tests_properties(mpi PROPERTIES TIMEOUT 120 ENVIRONMENT
    "OMPI_ALLOW_RUN_AS_ROOT=1;OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1;OMPI_MCA_rmaps_base_oversubscribe=1;OMPI_MCA_btl=^tcp")
endif()
