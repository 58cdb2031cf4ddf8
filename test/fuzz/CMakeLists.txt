# Each C file here is a libFuzzer harness, fuzz-NAME. They need clang, and are built only by name.
if(NOT CMAKE_C_COMPILER_ID STREQUAL "Clang")
  return()
endif()

function(prerun_configure_fuzz_target target)
  set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  prerun_configure_source_target(${target})
  target_compile_options(${target} PRIVATE ${sanitizers} -g)
  target_link_options(${target} PRIVATE ${sanitizers})
  target_link_libraries(${target} PRIVATE prerun PkgConfig::PRERUN_LIBRARIES)
endfunction()

# The parsers are compiled again, with coverage. clang-tidy need not see them twice.
file(GLOB parsers CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/capi/core/*.c ${PROJECT_SOURCE_DIR}/capi/parameters/*.c)
add_library(fuzzed-parsers OBJECT EXCLUDE_FROM_ALL ${parsers})
prerun_configure_fuzz_target(fuzzed-parsers)
set_target_properties(fuzzed-parsers PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

file(GLOB harnesses CONFIGURE_DEPENDS *.c)
foreach(harness ${harnesses})
  get_filename_component(name ${harness} NAME_WE)
  add_executable(fuzz-${name} EXCLUDE_FROM_ALL ${harness} $<TARGET_OBJECTS:fuzzed-parsers>)
  prerun_configure_fuzz_target(fuzz-${name})
endforeach()
