# embed_file(TARGET SYMBOL FILE) compiles FILE into TARGET as `const char SYMBOL[]`, with a NUL
# after it, and its length as `const size_t SYMBOL_length`. Further arguments are targets that
# make FILE.
if(CMAKE_SCRIPT_MODE_FILE)
    file(READ ${INPUT} hex HEX)
    string(REGEX REPLACE "(................................)" "\\1\"\n\"" hex "${hex}")
    string(REGEX REPLACE "([0-9a-f][0-9a-f])" "\\\\x\\1" bytes "${hex}")
    file(WRITE ${OUTPUT} "#include <stddef.h>\nconst char ${SYMBOL}[] =\n\"${bytes}\";\n"
                         "const size_t ${SYMBOL}_length = sizeof ${SYMBOL} - 1;\n")
    return()
endif()

function(embed_file target symbol input)
    set(output ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c)
    add_custom_command(
        OUTPUT ${output}
        COMMAND ${CMAKE_COMMAND} -DSYMBOL=${symbol} -DINPUT=${input} -DOUTPUT=${output}
                -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
        DEPENDS ${input} ${ARGN} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
        VERBATIM)
    target_sources(${target} PRIVATE ${output})
endfunction()
