# The Python package's library: Prerun's own objects, and the calls in python/native.

file(GLOB python_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/python/native/*.c)
add_library(prerun-python MODULE ${python_sources}
  "$<FILTER:$<TARGET_OBJECTS:prerun>,EXCLUDE,/tool\\.c(pp)?\\.o$>" ${PRERUN_KERNEL_OBJECTS})
prerun_configure_source_target(prerun-python)
set_target_properties(prerun-python PROPERTIES OUTPUT_NAME prerun_python LINKER_LANGUAGE CXX)
target_compile_definitions(prerun-python PRIVATE PRERUN_VERSION="${PROJECT_VERSION}")
target_link_libraries(prerun-python PRIVATE
  ${PRERUN_MLIR_CAPI_ARCHIVES} MLIR LLVM ${PRERUN_SYSTEM_LIBRARIES})
target_link_options(prerun-python PRIVATE -Wl,-Bsymbolic-functions)
