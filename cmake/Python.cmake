# The Python package's library: Prerun's own objects, and the calls in python/native.

# An enclosing project may be a wheel of its own.
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

file(GLOB python_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/python/native/*.c)
add_library(prerun-python MODULE ${python_sources}
  "$<FILTER:$<TARGET_OBJECTS:prerun>,EXCLUDE,/tool\\.c(pp)?\\.o$>" ${PRERUN_KERNEL_OBJECTS})
prerun_configure_source_target(prerun-python)
set_target_properties(prerun-python PROPERTIES OUTPUT_NAME prerun_python LINKER_LANGUAGE CXX)
target_compile_definitions(prerun-python PRIVATE PRERUN_VERSION="${PROJECT_VERSION}")

# In a build folder it takes the shared MLIR, which links in a moment.
if(NOT SKBUILD)
  target_link_libraries(prerun-python PRIVATE
    ${PRERUN_MLIR_CAPI_ARCHIVES} MLIR LLVM ${PRERUN_SYSTEM_LIBRARIES})
  target_link_options(prerun-python PRIVATE -Wl,-Bsymbolic-functions)
  return()
endif()

# The wheel holds all that it needs but the C library.
prerun_find_mlir_archives(archives)
foreach(name jansson z)
  find_library(PRERUN_${name}_ARCHIVE lib${name}.a REQUIRED)
  list(APPEND archives ${PRERUN_${name}_ARCHIVE})
endforeach()
target_link_libraries(prerun-python PRIVATE
  -Wl,--start-group ${archives} -Wl,--end-group
  ${PRERUN_SLEEF_LIBRARY} Threads::Threads m ${CMAKE_DL_LIBS})

# Debian has SLEEF only as a shared library, so that goes beside ours, with its licence.
find_file(PRERUN_SLEEF_LICENSE copyright PATHS /usr/share/doc/libsleef3 NO_DEFAULT_PATH REQUIRED)
file(REAL_PATH ${PRERUN_SLEEF_LIBRARY} sleef)
install(FILES ${sleef} DESTINATION prerun RENAME libsleef.so.3 COMPONENT python)
install(FILES ${PRERUN_SLEEF_LICENSE} DESTINATION ${SKBUILD_METADATA_DIR}/licenses
  RENAME LICENSE.sleef COMPONENT python)
set_target_properties(prerun-python PROPERTIES INSTALL_RPATH $ORIGIN)

# Registering MLIR's passes would bring in every back end of LLVM.
target_sources(prerun-python PRIVATE ${PROJECT_SOURCE_DIR}/python/wheel/absent.c)
foreach(back_end ${LLVM_TARGETS_TO_BUILD})
  foreach(part Target TargetInfo TargetMC AsmParser AsmPrinter)
    target_link_options(prerun-python PRIVATE
      -Wl,--defsym=LLVMInitialize${back_end}${part}=registerNothing)
  endforeach()
endforeach()
# Only those compress with zstd.
foreach(name CCtx_setParameter compress2 compressBound createCCtx freeCCtx isError)
  target_link_options(prerun-python PRIVATE -Wl,--defsym=ZSTD_${name}=neverCalled)
endforeach()

# Hiding is safe here: all of MLIR is in one link, which merges the symbols that identify traits.
set(exports ${PROJECT_SOURCE_DIR}/python/wheel/exports.map)
set_target_properties(prerun-python PROPERTIES LINK_DEPENDS ${exports})
target_link_options(prerun-python PRIVATE -static-libstdc++ -static-libgcc
  -Wl,--version-script=${exports},--gc-sections,--wrap=stdin,--defsym=__wrap_stdin=noStream)
install(TARGETS prerun-python DESTINATION prerun COMPONENT python)
