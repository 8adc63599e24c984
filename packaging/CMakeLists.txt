# The manual pages, shell completion, and the packages that `cpack` makes.

foreach(program pyheapdump pyheapq)
    set(page ${CMAKE_CURRENT_BINARY_DIR}/${program}.1.gz)
    add_custom_command(
        OUTPUT ${page}
        COMMAND ./make-page ${program}.in ${page} ${CMAKE_CROSSCOMPILING_EMULATOR}
                $<TARGET_FILE:${program}>
        DEPENDS ${program} man/make-page man/help.awk man/${program}.in
        WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/man
        VERBATIM)
    list(APPEND pages ${page})
    install(FILES completion.bash RENAME ${program}
            DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endforeach()
add_custom_target(manual ALL DEPENDS ${pages})
install(FILES ${pages} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

# Debian's zsh looks in one directory under /usr, and in another under /usr/local.
install(CODE "
    set(functions site-functions)
    if(CMAKE_INSTALL_PREFIX MATCHES \"/usr/?$\")
        set(functions vendor-completions)
    endif()
    file(INSTALL \"${CMAKE_CURRENT_SOURCE_DIR}/completion.zsh\" RENAME _pyheapdump
         DESTINATION \"\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_DATAROOTDIR}/zsh/\${functions}\")")

install(FILES ../README.md TYPE DOC)
install(DIRECTORY ../docs ../examples TYPE DOC PATTERN __pycache__ EXCLUDE)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_FILE_NAME ${PROJECT_NAME}-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_CONTACT "The pyheapdump maintainers" CACHE STRING "The .deb's Maintainer field")
set(CPACK_PACKAGE_DESCRIPTION
"pyheapdump copies the memory of a running CPython process, and writes its
objects and references to an SQLite file. pyheapq tells from such files what
holds the memory and what grows.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE ${debian_architecture})
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
if(NOT links_statically OR NOT PYHEAP_STATIC)
    set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
endif()
include(CPack)
