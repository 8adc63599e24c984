# Links both programs statically, so that either can be copied alone to any machine or container.
# Where that can't be done, as when a static library is missing, they are linked as usual.
include(CheckCSourceCompiles)

# link_statically(PROGRAMS target... MODULES module...), with the prefixes of pkg_check_modules.
function(link_statically)
    cmake_parse_arguments(PARSE_ARGV 0 arg "" "" "PROGRAMS;MODULES")
    # SQLite refers to dlopen for loading extensions, which neither program turns on. glibc's own
    # would need shared libraries at run time.
    set(options -static-pie LINKER:--wrap=dlopen,--defsym=__wrap_dlopen=abort)
    # Capstone's other processors would add megabytes to pyheapdump, and to the memory that it takes.
    foreach(other AArch64 ARM EVM M680X M68K Mips PPC Sparc SystemZ TMS320C64x XCore)
        foreach(function ${other}_global_init ${other}_option)
            list(APPEND options LINKER:--wrap=${function},--defsym=__wrap_${function}=abort)
        endforeach()
    endforeach()
    set(CMAKE_REQUIRED_LINK_OPTIONS ${options})
    foreach(module IN LISTS arg_MODULES)
        list(APPEND CMAKE_REQUIRED_LIBRARIES ${${module}_STATIC_LDFLAGS})
    endforeach()
    set(CMAKE_REQUIRED_QUIET ON)
    unset(links_statically CACHE)
    check_c_source_compiles("
        #include <sqlite3.h>
        #include <stdlib.h>
        int main(void) { sqlite3 *db; if (sqlite3_open(\"\", &db)) abort(); return 0; }"
        links_statically)
    if(NOT links_statically)
        message(WARNING "The programs can't be linked statically with these libraries and flags, "
                        "so they will need shared libraries. -DPYHEAP_STATIC=OFF says that is fine.")
        return()
    endif()

    # By name, and not by the path of the shared library, so that the linker can choose.
    foreach(module IN LISTS arg_MODULES)
        set_property(TARGET PkgConfig::${module}
                     PROPERTY INTERFACE_LINK_LIBRARIES ${${module}_STATIC_LDFLAGS})
    endforeach()
    foreach(program IN LISTS arg_PROGRAMS)
        target_link_options(${program} PRIVATE ${options})
    endforeach()
endfunction()
