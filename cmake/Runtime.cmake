# libprerun_runtime, which compiled models link. It shares the reader, and links no MLIR or LLVM.

set(PRERUN_READER_SOURCES core/base.c core/containers.c
  parameters/formats.c parameters/listing.c parameters/plain_header.c parameters/safetensors.c
  parameters/shard_index.c parameters/sources.c)
list(TRANSFORM PRERUN_READER_SOURCES PREPEND ${PROJECT_SOURCE_DIR}/capi/)

add_library(prerun-runtime SHARED ${PRERUN_READER_SOURCES}
  capi/core/narrow.c capi/parameters/fingerprint.c capi/runtime/runtime.c capi/runtime/weights.c)
prerun_configure_source_target(prerun-runtime)
target_link_libraries(prerun-runtime PRIVATE PkgConfig::PRERUN_LIBRARIES Threads::Threads)
if(NOT PRERUN_SANITIZE)
  target_link_options(prerun-runtime PRIVATE -Wl,-z,defs)
endif()

prerun_merge_objects(prerun_runtime.o prerun-runtime $<TARGET_OBJECTS:prerun-runtime>)
add_library(prerun-runtime-static STATIC prerun_runtime.o)
target_link_libraries(prerun-runtime-static INTERFACE ${PRERUN_LIBRARIES_LINK_LIBRARIES} pthread)

foreach(name runtime runtime-static)
  add_library(Prerun::${name} ALIAS prerun-${name})
  set_target_properties(prerun-${name} PROPERTIES
    OUTPUT_NAME prerun_runtime EXPORT_NAME ${name} LINKER_LANGUAGE C)
  target_include_directories(prerun-${name} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/capi/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()
