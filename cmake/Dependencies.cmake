# Finds MLIR and the C libraries that Prerun stands on.

find_program(PRERUN_LLVM_CONFIG NAMES llvm-config-22 llvm-config)
if(PRERUN_LLVM_CONFIG)
  execute_process(COMMAND ${PRERUN_LLVM_CONFIG} --prefix
    OUTPUT_VARIABLE llvm_prefix OUTPUT_STRIP_TRAILING_WHITESPACE)
  list(APPEND CMAKE_PREFIX_PATH ${llvm_prefix})
endif()
find_package(MLIR REQUIRED CONFIG)
if(NOT LLVM_VERSION_MAJOR MATCHES "^(21|22)$")
  message(FATAL_ERROR "Prerun needs MLIR 22 or 21, but ${MLIR_DIR} has ${LLVM_PACKAGE_VERSION}. "
    "Set MLIR_DIR to another.")
endif()

# The shared library takes the archive files: their targets would pull in a second, static MLIR.
set(PRERUN_MLIR_CAPI_TARGETS "")
set(PRERUN_MLIR_CAPI_ARCHIVES "")
foreach(name IR Interfaces Transforms RegisterEverything Affine Arith Bufferization Complex
    ControlFlow Func GPU Index Linalg LLVM Math MemRef MLProgram Quant SCF Tensor Tosa Vector)
  # MLIR 21 lacks a few.
  if(TARGET MLIRCAPI${name})
    list(APPEND PRERUN_MLIR_CAPI_TARGETS MLIRCAPI${name})
    list(APPEND PRERUN_MLIR_CAPI_ARCHIVES $<TARGET_FILE:MLIRCAPI${name}>)
  endif()
endforeach()

# The files of all of MLIR's and LLVM's archives. Their targets would link libLLVM.so.
function(prerun_find_mlir_archives result)
  get_property(imported DIRECTORY PROPERTY IMPORTED_TARGETS)
  list(FILTER imported INCLUDE REGEX "^(MLIR|LLVM)")
  list(FILTER imported EXCLUDE REGEX "Test")
  set(archives "")
  foreach(library ${imported})
    get_target_property(type ${library} TYPE)
    if(type STREQUAL "STATIC_LIBRARY")
      list(APPEND archives $<TARGET_FILE:${library}>)
    endif()
  endforeach()
  set(${result} ${archives} PARENT_SCOPE)
endfunction()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(PRERUN_LIBRARIES REQUIRED IMPORTED_TARGET jansson)
find_path(PRERUN_SLEEF_INCLUDE_DIR sleef.h REQUIRED)
find_library(PRERUN_SLEEF_LIBRARY sleef REQUIRED)
set(PRERUN_SYSTEM_LIBRARIES
  ${PRERUN_LIBRARIES_LINK_LIBRARIES} ${PRERUN_SLEEF_LIBRARY} Threads::Threads m)
find_path(PRERUN_STB_INCLUDE_DIR stb/stb_ds.h REQUIRED)
find_path(PRERUN_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_path(PRERUN_DLPACK_INCLUDE_DIR dlpack/dlpack.h REQUIRED)

# What Prerun's own headers include.
set(PRERUN_PUBLIC_INCLUDE_DIRS
  ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS} ${PRERUN_DLPACK_INCLUDE_DIR})
list(REMOVE_DUPLICATES PRERUN_PUBLIC_INCLUDE_DIRS)
list(REMOVE_ITEM PRERUN_PUBLIC_INCLUDE_DIRS ${CMAKE_C_IMPLICIT_INCLUDE_DIRECTORIES})
