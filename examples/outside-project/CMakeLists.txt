# A project that runs Prerun in its own lit suite. It takes an installed Prerun, or fetches one.
cmake_minimum_required(VERSION 3.21)
project(OutsideProject C)

set(PRERUN_GIT_URL "" CACHE STRING "Fetch and build Prerun from this repository")
set(PRERUN_GIT_TAG main CACHE STRING "The revision to fetch")
if(PRERUN_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(Prerun GIT_REPOSITORY ${PRERUN_GIT_URL} GIT_TAG ${PRERUN_GIT_TAG})
  FetchContent_MakeAvailable(Prerun)
else()
  find_package(Prerun 0.1 REQUIRED)
endif()

find_program(LIT lit HINTS ${Prerun_MLIR_TOOLS_DIR} REQUIRED)
add_custom_target(check
  COMMAND ${LIT} -v ${PROJECT_SOURCE_DIR}/test
    -Doutput=${PROJECT_BINARY_DIR}/test -Dmlir_tools=${Prerun_MLIR_TOOLS_DIR}
    -Dplugin=$<TARGET_FILE:Prerun::prerun> -Dprerun_opt=$<TARGET_FILE:Prerun::prerun-opt>
  VERBATIM)
add_dependencies(check Prerun::prerun-opt)
