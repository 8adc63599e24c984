# Turns the output of --help into roff. `wanted` is usage, options, examples or all.

function escaped(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    sub(/^ +/, "", text)
    return "\\&" text
}

function put(text) {
    if (wanted == "all" || wanted == part)
        print text
}

function start(name) {
    if (part == "examples")
        put(".EE\n.RE")
    part = name
}

/^Options of every command:/ { exit }
/^$/ { start(""); next }
/^Usage:/ { start("usage"); put("\\fB" escaped(substr($0, 8)) "\\fR"); next }
part == "usage" { put(".br\n\\fB" escaped($0) "\\fR"); next }
/^Examples?:/ { start("examples"); put(wanted == "all" ? ".PP\n.RS 4\n.EX" : ".RS 0\n.EX"); next }
part == "examples" { put(escaped($0)); next }
/^(  -[a-z], |      )--[a-z]/ {
    start("options")
    sub(/^ +/, "")
    gap = index($0 "  ", "  ")
    put(".TP\n\\fB" escaped(substr($0, 1, gap - 1)) "\\fR\n" escaped(substr($0, gap)))
    next
}
part == "options" && /^ / { put(escaped($0)); next }
part != "text" { start("text"); put(".PP") }
{ put(escaped($0)) }
END { start("") }
