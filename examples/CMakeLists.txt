# Every source file here is one program.
file(GLOB example_sources CONFIGURE_DEPENDS *.cpp)
foreach(source ${example_sources})
  cmake_path(GET source STEM name)
  add_executable(example_${name} ${source})
  set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name})
  target_include_directories(example_${name} PRIVATE ${PROJECT_SOURCE_DIR}/benchmarks)
  target_link_libraries(example_${name} PRIVATE costate_development)
endforeach()
