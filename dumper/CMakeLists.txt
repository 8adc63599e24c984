file(GLOB sources CONFIGURE_DEPENDS capture/*.c)
add_library(dumper STATIC ${sources})
target_link_libraries(dumper PUBLIC schema PkgConfig::libelf PkgConfig::jansson)
