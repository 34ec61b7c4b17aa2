function quoted(words) {
  return "'" replace(words, "'", "'\\''") "'"
}

function write_flags(page,    item, names, count, at, meaning, value) {
  for (item = 1; item <= items[page]; ++item) {
    count = flags_of(page, item, names)
    meaning = replace(replace(text[page, item], "[", "\\["), "]", "\\]")
    value = value_of(page, item)
    value = value == "file" ? ":file:_files" : value == "other" ? ":value: " : ""
    for (at = 1; at <= count; ++at) print "    " quoted("*" names[at] "[" meaning "]" value) " \\"
  }
}

function write_list(name, names, meanings, count,    at) {
  print "local -a " name "=("
  for (at = 1; at <= count; ++at) print "  " quoted(names[at] ":" meanings[at])
  print ")"
}

BEGIN {
  print "#compdef kernlane\n# Made from the program's help."
  write_list("kernlane_commands", command, purpose, commands)
  write_list("kernlane_reports", report, shows, reports)
  print "if ((CURRENT == 2)); then\n  _arguments \\"
  write_flags(0)
  print "    '1:command:{_describe command kernlane_commands}'\n  return\nfi"
  print "shift words\n((CURRENT--))"
  print "local dashes=${words[(i)--]}"
  print "if ((dashes < CURRENT)); then"
  print "  shift $dashes words\n  ((CURRENT -= dashes))\n  _normal\n  return\nfi"
  print "case $words[1] in"
  for (page = 1; page <= commands; ++page) {
    print "  " command[page] ") _arguments \\"
    write_flags(page)
    if (command[page] == "report") print "    '1:report:{_describe report kernlane_reports}' \\"
    print "    '*:file:_files' ;;"
  }
  print "esac"
}
