file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.c)
add_library(analyzer STATIC ${sources})
target_link_libraries(analyzer PUBLIC schema PkgConfig::jansson)
# A forged snapshot can make any sum overflow. That should be a wrong number and nothing worse.
target_compile_options(analyzer PRIVATE -fwrapv)

add_executable(pyheapq main.c)
target_link_libraries(pyheapq PRIVATE analyzer)
install(TARGETS pyheapq)
