function quoted(words) {
  return "'" replace(replace(words, "\\", "\\\\"), "'", "\\'") "'"
}

function offer(after, what, meaning) {
  print "complete -c kernlane -n " quoted("__kernlane_after " after) " " what " -d " quoted(meaning)
}

function write_flags(page, after,    item, names, count, at, what, value) {
  for (item = 1; item <= items[page]; ++item) {
    if (!(count = flags_of(page, item, names))) continue
    value = value_of(page, item)
    what = value == "file" ? "-r" : value == "other" ? "-x" : ""
    for (at = 1; at <= count; ++at)
      what = what (names[at] ~ /^--/ ? " -l " substr(names[at], 3) : " -s " substr(names[at], 2))
    offer(after, trim(what), text[page, item])
  }
}

BEGIN {
  print "# Made from the program's help."
  print "function __kernlane_after -a pattern"
  print "    set -l words (commandline -opc)"
  print "    string match -q -- \"$pattern\" \"$words[2..-1] \""
  print "end"
  write_flags(0, "\" \"")
  for (page = 1; page <= commands; ++page) {
    offer("\" \"", "-f -a " command[page], purpose[page])
    write_flags(page, "\"" command[page] " *\"")
  }
  for (at = 1; at <= reports; ++at) offer("\"report \"", "-f -a " report[at], shows[at])
}
