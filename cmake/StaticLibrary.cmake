# libprerun.a, for compilers that link MLIR statically, from the shared library's own objects.

set(objects "$<FILTER:$<TARGET_OBJECTS:prerun>,EXCLUDE,/tool\\.c(pp)?\\.o$>")
set(c_objects "$<FILTER:${objects},INCLUDE,\\.c\\.o$>" ${PRERUN_KERNEL_OBJECTS})

# Makes one object whose private symbols are local, so that none clashes with an embedder's.
function(prerun_merge_objects output target objects)
  add_custom_command(OUTPUT ${output}
    COMMAND ${CMAKE_LINKER} -r -o ${output} "${objects}"
    COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${output}
    DEPENDS ${target} "${objects}"
    COMMAND_EXPAND_LISTS VERBATIM)
endfunction()

prerun_merge_objects(prerun.o prerun "${c_objects}")

add_library(prerun-static STATIC prerun.o "$<FILTER:${objects},INCLUDE,\\.cpp\\.o$>")
add_library(Prerun::static ALIAS prerun-static)
set_target_properties(prerun-static PROPERTIES
  OUTPUT_NAME prerun EXPORT_NAME static LINKER_LANGUAGE CXX)
prerun_publish_headers(prerun-static)
target_link_libraries(prerun-static PRIVATE ${PRERUN_MLIR_CAPI_TARGETS} ${PRERUN_SYSTEM_LIBRARIES})
