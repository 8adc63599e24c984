file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(schema STATIC ${sources})
embed_file(schema format1_sql ${CMAKE_CURRENT_SOURCE_DIR}/format1.sql)
target_link_libraries(schema PUBLIC common PkgConfig::sqlite3 PkgConfig::zstd)
