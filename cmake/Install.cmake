include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/costate)
install(DIRECTORY include/costate TYPE INCLUDE)
install(TARGETS costate EXPORT costateTargets)
install(EXPORT costateTargets NAMESPACE costate:: DESTINATION ${package_dir})
write_basic_package_version_file(costateConfigVersion.cmake COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
install(FILES cmake/costateConfig.cmake ${PROJECT_BINARY_DIR}/costateConfigVersion.cmake DESTINATION ${package_dir})
install(FILES LICENSE TYPE DOC)
