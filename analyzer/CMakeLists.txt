file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.c)
add_library(analyzer STATIC ${sources})
target_link_libraries(analyzer PUBLIC schema PkgConfig::jansson PkgConfig::zlib PkgConfig::ncurses)
# A forged snapshot can make any sum overflow. That should be a wrong number and nothing worse.
target_compile_options(analyzer PRIVATE -fwrapv)

file(GLOB page_files CONFIGURE_DEPENDS html/web/*)
foreach(file IN LISTS page_files)
    get_filename_component(name ${file} NAME)
    string(MAKE_C_IDENTIFIER web_${name} symbol)
    embed_file(analyzer ${symbol} ${file})
endforeach()

find_program(TIC NAMES tic REQUIRED)
set(terminals ${CMAKE_CURRENT_BINARY_DIR}/terminfo)
add_custom_command(
    OUTPUT ${terminals}/p/pyheapq
    COMMAND ${TIC} -o ${terminals} ${CMAKE_CURRENT_SOURCE_DIR}/browse/terminal.ti
    DEPENDS browse/terminal.ti
    VERBATIM)
embed_file(analyzer terminal_description ${terminals}/p/pyheapq)

add_executable(pyheapq main.c)
target_link_libraries(pyheapq PRIVATE analyzer)
install(TARGETS pyheapq)
