# Turns docs/configuration.md into ziptail.yaml(5). A table's rows become tagged paragraphs.

function escape(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    return "\\&" text
}

function prose(text,    parts, count, i, out) {
    gsub(/\]\([^)]*\)/, "]", text)
    text = escape(text)
    # Single backticks between double ones are text.
    if (split(text, parts, "``") == 3) {
        gsub(/`/, "\\(ga", parts[2])
        text = parts[1] "`" parts[2] "`" parts[3]
    }
    count = split(text, parts, "`")
    for (i = 1; i <= count; i++)
        out = out (i % 2 ? parts[i] : "\\fB" parts[i] "\\fR")
    return out
}

/^# / {
    print ".TH ZIPTAIL.YAML 5 \"\" ziptail\n.nr HY 0\n.nh\n.ad l\n.SH NAME"
    print "ziptail.yaml \\- the configuration of ziptail\n.SH DESCRIPTION"
    next
}
/^```/ { is_fresh = 0; in_code = !in_code; print in_code ? ".RS 4\n.EX" : ".EE\n.RE"; next }
in_code { print escape($0); next }
/^#+ / { sub(/^#+ /, ""); print ".SH " toupper($0); is_fresh = 1; next }
/^$/ { if (!is_fresh && NR > 2) print ".PP"; rows = 0; next }
{ is_fresh = 0 }
/^\|/ {
    if (++rows > 2) {
        count = split($0, cells, / *\| */)
        print ".TP\n" prose(cells[2] (count > 4 && cells[3] ? " (" cells[3] ")" : ""))
        print prose(cells[count - 1])
    }
    next
}
/^- / { sub(/^- /, ""); print ".IP \\(bu 2" }
{ sub(/^ +/, ""); print prose($0) }

END { print ".SH SEE ALSO\n.BR ziptail (1)" }
