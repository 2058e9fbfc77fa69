include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/costate)
install(DIRECTORY include/costate TYPE INCLUDE)
install(TARGETS costate EXPORT costateTargets)
install(EXPORT costateTargets NAMESPACE costate:: DESTINATION ${package_dir})
write_basic_package_version_file(costateConfigVersion.cmake COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
install(FILES cmake/costateConfig.cmake ${PROJECT_BINARY_DIR}/costateConfigVersion.cmake DESTINATION ${package_dir})
install(FILES LICENSE TYPE DOC)

# `cpack` makes one archive for every platform, which find_package accepts wherever it is unpacked.
if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME costate-${PROJECT_VERSION})
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES "/\\\\.git/" "^${PROJECT_SOURCE_DIR}/build[^/]*/")
  include(CPack)
endif()
