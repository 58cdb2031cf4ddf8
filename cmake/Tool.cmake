# prerun-opt.

add_executable(prerun-opt passes/driver/prerun_opt.c)
add_executable(Prerun::prerun-opt ALIAS prerun-opt)
prerun_configure_source_target(prerun-opt)
if(NOT PRERUN_STATIC_TOOL)
  target_link_libraries(prerun-opt PRIVATE prerun ${CMAKE_DL_LIBS})
  return()
endif()

# Relocating the shared MLIR and LLVM takes four fifths of the start-up. With its own copy of them
# at a fixed address, the program has nothing to relocate.
target_sources(prerun-opt PRIVATE $<TARGET_OBJECTS:prerun> ${PRERUN_KERNEL_OBJECTS})
set_target_properties(prerun-opt PROPERTIES LINKER_LANGUAGE CXX)
prerun_find_mlir_archives(archives)
find_library(PRERUN_z_LIBRARY z REQUIRED)
find_library(PRERUN_zstd_LIBRARY zstd REQUIRED)
target_link_libraries(prerun-opt PRIVATE -Wl,--start-group ${archives} -Wl,--end-group
  ${PRERUN_z_LIBRARY} ${PRERUN_zstd_LIBRARY} ${PRERUN_SYSTEM_LIBRARIES} ${CMAKE_DL_LIBS})
target_link_options(prerun-opt PRIVATE -no-pie -static-libstdc++ -static-libgcc -Wl,--gc-sections)

# It still opens the shared library to run a plugin.
add_dependencies(prerun-opt prerun)
