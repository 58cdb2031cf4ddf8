# Each C file here is a harness, fuzz-NAME, whose inputs are in the folder NAME. Without libFuzzer
# it runs the inputs that it is given, once each.
file(GLOB harnesses CONFIGURE_DEPENDS *.c)
list(FILTER harnesses EXCLUDE REGEX "/replay\\.c$")
foreach(harness ${harnesses})
  get_filename_component(name ${harness} NAME_WE)
  prerun_add_test_program(fuzz-${name} ${harness})
  if(PRERUN_SANITIZE MATCHES "fuzzer")
    target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(fuzz-${name} PRIVATE replay.c)
  endif()
endforeach()
prerun_link_internals(fuzz-parameter_files)
