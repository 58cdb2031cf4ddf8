# Compiles the evaluator's vector loops once per instruction set; one is chosen at run time.

function(prerun_add_kernels library isa)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/passes/eval/kernels/*.c)
  add_library(prerun-kernels-${isa} OBJECT ${sources})
  prerun_configure_source_target(prerun-kernels-${isa})
  target_include_directories(prerun-kernels-${isa} SYSTEM PRIVATE ${PRERUN_SLEEF_INCLUDE_DIR})
  target_compile_definitions(prerun-kernels-${isa} PRIVATE KERNEL_ISA=${isa})
  # Nothing reads errno or the exception flags, and keeping them would keep the loops scalar.
  target_compile_options(prerun-kernels-${isa} PRIVATE -fno-math-errno -fno-trapping-math ${ARGN})
  target_sources(${library} PRIVATE $<TARGET_OBJECTS:prerun-kernels-${isa}>)
  set(PRERUN_KERNEL_OBJECTS ${PRERUN_KERNEL_OBJECTS} $<TARGET_OBJECTS:prerun-kernels-${isa}>
    PARENT_SCOPE)
endfunction()

prerun_add_kernels(prerun baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  prerun_add_kernels(prerun avx2 -march=x86-64-v3)
  prerun_add_kernels(prerun avx512 -march=x86-64-v4)
endif()
