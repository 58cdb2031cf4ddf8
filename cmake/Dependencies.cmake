# Finds MLIR and the C libraries that Prerun stands on.

find_program(PRERUN_LLVM_CONFIG NAMES llvm-config-22 llvm-config)
if(PRERUN_LLVM_CONFIG)
  execute_process(COMMAND ${PRERUN_LLVM_CONFIG} --prefix
    OUTPUT_VARIABLE llvm_prefix OUTPUT_STRIP_TRAILING_WHITESPACE)
  list(APPEND CMAKE_PREFIX_PATH ${llvm_prefix})
endif()
find_package(MLIR REQUIRED CONFIG)

# The archive files, not their targets: the targets would pull in a second, static MLIR.
set(PRERUN_MLIR_CAPI_ARCHIVES "")
foreach(name IR Interfaces Transforms RegisterEverything Affine Arith Bufferization Complex
    ControlFlow Func GPU Index Linalg LLVM Math MemRef MLProgram Quant SCF Tensor Tosa Vector)
  list(APPEND PRERUN_MLIR_CAPI_ARCHIVES $<TARGET_FILE:MLIRCAPI${name}>)
endforeach()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(PRERUN_LIBRARIES REQUIRED IMPORTED_TARGET jansson stb)
find_path(PRERUN_DLPACK_INCLUDE_DIR dlpack/dlpack.h REQUIRED)
