# Every C file here is one program. lit runs test-NAME by the RUN lines in its source.
file(GLOB_RECURSE programs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
list(REMOVE_ITEM programs fuzz/replay.c running/Inputs/host.c)
foreach(source ${programs})
  get_filename_component(name ${source} NAME_WE)
  if(source MATCHES "^fuzz/")
    # Without libFuzzer, a harness runs the inputs that it is given, once each.
    set(target fuzz-${name})
    if(PRERUN_SANITIZE MATCHES "fuzzer")
      add_executable(${target} ${source})
      target_link_options(${target} PRIVATE -fsanitize=fuzzer)
    else()
      add_executable(${target} ${source} fuzz/replay.c)
    endif()
  else()
    set(target test-${name})
    add_executable(${target} ${source})
  endif()
  prerun_configure_target(${target})
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})

  # The parameter file reader must build without the headers and libraries of MLIR or Prerun.
  if(name STREQUAL "reader_without_mlir")
    target_sources(${target} PRIVATE ${PRERUN_READER_SOURCES})
    target_compile_options(${target} PRIVATE -fwrapv)
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
    target_include_directories(${target} SYSTEM PRIVATE ${PRERUN_STB_INCLUDE_DIR})
    target_link_libraries(${target} PRIVATE PkgConfig::PRERUN_LIBRARIES Threads::Threads)
    continue()
  endif()
  target_link_libraries(${target} PRIVATE prerun Threads::Threads m)

  # The library hides its private functions, so a test of those links their objects.
  if(source MATCHES "/internal/|^fuzz/parameter_files")
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
    target_link_libraries(${target} PRIVATE
      "$<FILTER:$<TARGET_OBJECTS:prerun>,INCLUDE,/capi/(core|parameters)/>"
      prerun PkgConfig::PRERUN_LIBRARIES)
  endif()
endforeach()

# conda-forge keeps FileCheck apart from the other tools.
find_program(PRERUN_FILECHECK FileCheck
  HINTS ${LLVM_TOOLS_BINARY_DIR} ${LLVM_INSTALL_PREFIX}/libexec/llvm REQUIRED)
find_program(PRERUN_LIT lit HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
# The system's Python, which is the one that sees the distribution's NumPy.
find_program(PRERUN_PYTHON python3 HINTS /usr/bin REQUIRED)

# Stock mlir-opt is not instrumented, so it needs the sanitizer's runtime loaded first.
set(PRERUN_PRELOAD "")
if(PRERUN_SANITIZE MATCHES "address|thread")
  string(SUBSTRING ${CMAKE_MATCH_0} 0 1 initial)
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=lib${initial}san.so
    OUTPUT_VARIABLE PRERUN_PRELOAD OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_test(NAME lit COMMAND ${PRERUN_LIT} -v ${CMAKE_CURRENT_BINARY_DIR})
set_tests_properties(lit PROPERTIES TIMEOUT 900)
