# The flags of a page, or only those that are followed by a `value`.
function flag_list(page, value,    item, names, count, at, list) {
  for (item = 1; item <= items[page]; ++item) {
    count = flags_of(page, item, names)
    if (value != "" && value_of(page, item) != value) continue
    for (at = 1; at <= count; ++at) list = list " " names[at]
  }
  return trim(list)
}

function joined(list, count,    at, all) {
  for (at = 1; at <= count; ++at) all = all " " list[at]
  return trim(all)
}

BEGIN {
  print "# Made from the program's help. With no reply, bash completes a file's name."
  print "_kernlane() {"
  print "  local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}"
  print "  local flags='" flag_list(0) "' with_file='' with_value='' names='' at"
  print "  COMPREPLY=()"
  print "  for ((at = 2; at < COMP_CWORD; ++at)); do"
  print "    [[ ${COMP_WORDS[at]} == -- ]] || continue"
  print "    ((at + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- \"$word\")"
  print "    return 0"
  print "  done"
  print "  case $COMP_CWORD:${COMP_WORDS[1]} in"
  print "    1:*) names='" joined(command, commands) "' ;;"
  for (page = 1; page <= commands; ++page) {
    print "    *:" command[page] ")"
    print "      flags='" flag_list(page) "'"
    print "      with_file='" flag_list(page, "file") "'"
    print "      with_value='" flag_list(page, "other") "' ;;"
  }
  print "  esac"
  print "  [[ $COMP_CWORD:$before != 2:report ]] || names='" joined(report, reports) "'"
  print "  [[ $word != -* ]] || names=$flags"
  print "  if [[ \" $with_value \" == *\" $before \"* ]]; then"
  print "    compopt +o default 2>/dev/null || true"
  print "  elif [[ \" $with_file \" != *\" $before \"* ]]; then"
  print "    mapfile -t COMPREPLY < <(compgen -W \"$names\" -- \"$word\")"
  print "  fi"
  print "}"
  print "complete -o default -F _kernlane kernlane"
}
