# libprerun.a, for compilers that link MLIR statically, from the shared library's own objects.

set(objects "$<FILTER:$<TARGET_OBJECTS:prerun>,EXCLUDE,/tool\\.c(pp)?\\.o$>")
set(c_objects "$<FILTER:${objects},INCLUDE,\\.c\\.o$>" ${PRERUN_KERNEL_OBJECTS})

# The C becomes one object with local private symbols, so that none clashes with an embedder's.
add_custom_command(OUTPUT prerun.o
  COMMAND ${CMAKE_LINKER} -r -o prerun.o "${c_objects}"
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden prerun.o
  DEPENDS prerun "${c_objects}"
  COMMAND_EXPAND_LISTS VERBATIM)

add_library(prerun-static STATIC prerun.o "$<FILTER:${objects},INCLUDE,\\.cpp\\.o$>")
add_library(Prerun::static ALIAS prerun-static)
set_target_properties(prerun-static PROPERTIES
  OUTPUT_NAME prerun EXPORT_NAME static LINKER_LANGUAGE CXX)
prerun_publish_headers(prerun-static)
target_link_libraries(prerun-static PRIVATE ${PRERUN_MLIR_CAPI_TARGETS} ${PRERUN_SYSTEM_LIBRARIES})
