# Every C file here is one test program. lit runs them, by the RUN lines in their source.
file(GLOB_RECURSE programs CONFIGURE_DEPENDS *.c)
list(FILTER programs EXCLUDE REGEX "/fuzz/[^/]*$")
foreach(source ${programs})
  get_filename_component(name ${source} NAME_WE)
  add_executable(test-${name} ${source})
  prerun_configure_target(test-${name})
  target_include_directories(test-${name} PRIVATE .)
  target_include_directories(test-${name} SYSTEM PRIVATE ${PRERUN_DLPACK_INCLUDE_DIR})
  target_link_libraries(test-${name} PRIVATE prerun Threads::Threads m)
  # The library hides its private functions, so a test of those links their objects.
  if(source MATCHES "/internal/[^/]*$")
    target_include_directories(test-${name} PRIVATE ${PROJECT_SOURCE_DIR})
    target_link_libraries(test-${name} PRIVATE
      "$<FILTER:$<TARGET_OBJECTS:prerun>,INCLUDE,/capi/(core|parameters)/>"
      prerun PkgConfig::PRERUN_LIBRARIES)
  endif()
endforeach()

add_subdirectory(fuzz)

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
