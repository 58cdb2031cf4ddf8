cmake_minimum_required(VERSION 3.21)
project(Prerun VERSION 0.2.0 LANGUAGES C CXX
  DESCRIPTION "MLIR plugin that does a model's weight-only work once")

option(PRERUN_WERROR "Treat compiler warnings as errors" OFF)
option(PRERUN_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(PRERUN_STATIC_TOOL "Link MLIR into prerun-opt, which then starts four times as fast" OFF)
set(PRERUN_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/CompileOptions.cmake)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS capi/*.c capi/*.cpp dialect/*.c passes/*.c)
list(FILTER sources EXCLUDE REGEX "/passes/(driver/prerun_opt|eval/kernels/[a-z_]+)\\.c$")
list(FILTER sources EXCLUDE REGEX "/capi/runtime/[a-z_]+\\.c$")

add_library(prerun SHARED ${sources})
add_library(Prerun::prerun ALIAS prerun)
prerun_configure_source_target(prerun)
prerun_publish_headers(prerun)
target_compile_definitions(prerun PRIVATE PRERUN_VERSION="${PROJECT_VERSION}")
# stb's hash shifts bytes into the sign bit.
set_source_files_properties(capi/core/containers.c PROPERTIES COMPILE_OPTIONS -fwrapv)
# Processors predict a tree of branches far better than a jump through a table.
set_source_files_properties(passes/eval/tiles/scalar_loop.c PROPERTIES
  COMPILE_OPTIONS -fno-jump-tables)
include(cmake/Kernels.cmake)
# Whole archives, so that an embedder gets MLIR's C API from this one library.
target_link_libraries(prerun PRIVATE
  -Wl,--whole-archive ${PRERUN_MLIR_CAPI_ARCHIVES} -Wl,--no-whole-archive
  MLIR LLVM PkgConfig::PRERUN_LIBRARIES ${PRERUN_SYSTEM_LIBRARIES} ${CMAKE_DL_LIBS})
# Calls into that API then go straight there. Data, which gives traits their identity, still merges.
target_link_options(prerun PRIVATE -Wl,-Bsymbolic-functions)
# mlir-opt's options hold callbacks into the plugin, and are destroyed after it would be unloaded.
target_link_options(prerun PRIVATE -Wl,-z,nodelete)
if(NOT PRERUN_SANITIZE)
  target_link_options(prerun PRIVATE -Wl,-z,defs)
endif()

include(cmake/StaticLibrary.cmake)
include(cmake/Runtime.cmake)
include(cmake/Python.cmake)
include(cmake/Tool.cmake)

# For an enclosing project, as find_package(Prerun) sets them.
if(NOT PROJECT_IS_TOP_LEVEL)
  set(Prerun_MLIR_VERSION ${LLVM_PACKAGE_VERSION} CACHE INTERNAL "")
  set(Prerun_MLIR_TOOLS_DIR ${LLVM_TOOLS_BINARY_DIR} CACHE INTERNAL "")
endif()

include(cmake/Install.cmake)

if(PRERUN_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
