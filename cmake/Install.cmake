# What `cmake --install` and CPack deliver. An installed copy may be moved; MLIR may not.

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Prerun)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set(tool_paths $ORIGIN/${bin_to_lib} $ORIGIN/../lib)
list(REMOVE_DUPLICATES tool_paths)
set_target_properties(prerun-opt PROPERTIES INSTALL_RPATH "${tool_paths}")
set_target_properties(prerun PROPERTIES INSTALL_RPATH ${LLVM_LIBRARY_DIR})
# The build folder has the same search paths. To rewrite them as it installs, CMake would add an
# empty one, and the loader would then take libraries from the current folder.
set_target_properties(prerun prerun-opt PROPERTIES
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS prerun prerun-opt prerun-runtime prerun-runtime-static EXPORT PrerunTargets)
install(TARGETS prerun-static EXPORT PrerunStaticTargets)
install(DIRECTORY capi/include/prerun-c TYPE INCLUDE)
if(NOT PROJECT_IS_TOP_LEVEL)
  # The enclosing project's folder has its own README.md and LICENSE.
  set(CMAKE_INSTALL_DOCDIR ${CMAKE_INSTALL_DATAROOTDIR}/doc/Prerun)
endif()
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
# The demo runs from a build folder.
install(DIRECTORY docs examples TYPE DOC PATTERN demo.sh EXCLUDE)

foreach(export PrerunTargets PrerunStaticTargets)
  install(EXPORT ${export} NAMESPACE Prerun:: DESTINATION ${package_dir})
endforeach()
configure_file(cmake/PrerunConfig.cmake.in PrerunConfig.cmake @ONLY)
write_basic_package_version_file(PrerunConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/PrerunConfig.cmake
  ${PROJECT_BINARY_DIR}/PrerunConfigVersion.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH pkgconfig_to_include
  ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN PRERUN_PUBLIC_INCLUDE_DIRS " -isystem " system_includes)
foreach(name prerun prerun-runtime)
  configure_file(cmake/${name}.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The Prerun project")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_COMPRESSION_TYPE zstd)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "libc6, libstdc++6, libjansson4 (>= 2.14), libsleef3, libmlir-${LLVM_VERSION_MAJOR}")
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
    "mlir-${LLVM_VERSION_MAJOR}-tools, libmlir-${LLVM_VERSION_MAJOR}-dev, libdlpack-dev")
  include(CPack)
endif()
