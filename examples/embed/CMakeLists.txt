cmake_minimum_required(VERSION 3.21)
project(Embed C)

option(EMBED_STATIC "Link Prerun and MLIR statically" OFF)

add_executable(embed embed.c)
if(EMBED_STATIC)
  enable_language(CXX)
  find_package(Prerun 0.1 REQUIRED COMPONENTS static)
  target_link_libraries(embed PRIVATE Prerun::static)
else()
  find_package(Prerun 0.1 REQUIRED)
  target_link_libraries(embed PRIVATE Prerun::prerun)
endif()
