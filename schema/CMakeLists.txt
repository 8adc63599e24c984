file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(schema STATIC ${sources})
embed_file(schema snapshot_schema_sql ${CMAKE_CURRENT_SOURCE_DIR}/schema.sql)
target_link_libraries(schema PUBLIC common PkgConfig::sqlite3 PkgConfig::zstd)
