# The language levels, warnings, sanitizers and include paths of every target.

function(prerun_configure_target target)
  set_target_properties(${target} PROPERTIES
    C_STANDARD 11 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF CXX_STANDARD 17 CXX_EXTENSIONS OFF)
  target_compile_definitions(${target} PRIVATE _GNU_SOURCE)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wconversion $<$<BOOL:${PRERUN_WERROR}>:-Werror>)
  if(PRERUN_SANITIZE)
    target_compile_options(${target} PRIVATE
      $<$<COMPILE_LANGUAGE:C>:-fsanitize=${PRERUN_SANITIZE} -fno-sanitize-recover=all -g>)
    target_link_options(${target} PRIVATE -fsanitize=${PRERUN_SANITIZE})
  endif()
endfunction()

# For the product's own source, which sees the private headers.
function(prerun_configure_source_target target)
  prerun_configure_target(${target})
  # C only: hiding C++ symbols gives MLIR's traits a second identity, and passes then hang.
  set_target_properties(${target} PROPERTIES
    C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
  target_include_directories(${target} PRIVATE
    ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/capi/include)
  target_include_directories(${target} SYSTEM PRIVATE
    ${PRERUN_PUBLIC_INCLUDE_DIRS} ${PRERUN_STB_INCLUDE_DIR} ${PRERUN_XXHASH_INCLUDE_DIR})
  # Folded values must round as the unfolded ops do, so nothing may contract to FMA.
  target_compile_options(${target} PRIVATE
    $<$<COMPILE_LANGUAGE:C>:-ffp-contract=off> $<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions>)
  # An assertion names its file, and what is installed must not name the checkout.
  target_compile_options(${target} PRIVATE "-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=")
  # MLIR's classes change layout with NDEBUG, so it must match the library's.
  if(LLVM_ENABLE_ASSERTIONS)
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-UNDEBUG>)
  else()
    target_compile_definitions(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:NDEBUG>)
  endif()
endfunction()

function(prerun_publish_headers target)
  target_include_directories(${target} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/capi/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_include_directories(${target} SYSTEM INTERFACE ${PRERUN_PUBLIC_INCLUDE_DIRS})
endfunction()
