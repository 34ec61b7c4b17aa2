# Runs the program in $KERNLANE and reads its help, for one of the writers beside this file.
#
# Page 0 is the program's own help, and page N is that of command[N]. A page is a row of items: an
# item with a term is an entry of a list, and one without is a paragraph.

function trim(text) {
  gsub(/^[ \t]+|[ \t]+$/, "", text)
  return text
}

# Backslashes in gsub's replacement mean different things to different awks.
function replace(text, old, new,    done, at) {
  while ((at = index(text, old)) > 0) {
    done = done substr(text, 1, at - 1) new
    text = substr(text, at + length(old))
  }
  return done text
}

function run(arguments, lines,    shell, count, line) {
  shell = "\"$KERNLANE\" " arguments " 2>&1"
  while ((shell | getline line) > 0) lines[++count] = line
  if (close(shell) != 0 || count == 0) fail("`kernlane " arguments "` failed: " lines[1])
  return count
}

function fail(message) {
  print "read_help.awk: " message > "/dev/stderr"
  exit 1
}

function add_item(page, its_term, its_text) {
  term[page, ++items[page]] = its_term
  text[page, items[page]] = its_text
}

function add_entry(page, line,    gap) {
  gsub(/, +-/, ",-", line)
  gap = index(line, "  ")
  add_item(page, gap ? substr(line, 1, gap - 1) : line, gap ? trim(substr(line, gap)) : "")
}

function read_page(page, arguments,    lines, count, at, line, section, last) {
  count = run(arguments " --help", lines)
  for (at = 1; at <= count; ++at) {
    line = trim(lines[at])
    last = page SUBSEP items[page]
    if (line == "") continue
    if (lines[at] ~ /^[A-Z][A-Za-z ]*:$/) {
      section = line
    } else if (line ~ /^Usage: /) {
      usage[page] = substr(line, 8)
    } else if (term[last] != "" && (lines[at] ~ /^         / || lines[at] ~ /^   +[^ -]/)) {
      text[last] = trim(text[last] " " line)
    } else if (lines[at] ~ /^ / && (section != "" || line ~ /^-/)) {
      add_entry(page, line)
      if (page == 0 && section == "Subcommands:") move_to_commands()
    } else if (term[last] == "" && trim(lines[at - 1]) != "" && lines[at - 1] !~ /^Usage: /) {
      text[last] = text[last] " " line
    } else {
      add_item(page, "", line)
    }
  }
}

function move_to_commands() {
  command[++commands] = term[0, items[0]]
  purpose[commands] = text[0, items[0]--]
}

function read_reports(    lines, count, at, words) {
  count = run("report", lines)
  for (at = 2; at <= count; ++at) {
    if (split(lines[at], words, " ") < 2) continue
    report[++reports] = words[1]
    shows[reports] = trim(substr(trim(lines[at]), length(words[1]) + 1))
  }
}

# Fills `names` with the spellings of an item's flag, and returns how many there are.
function flags_of(page, item, names,    words) {
  if (term[page, item] !~ /^-/) return 0
  split(term[page, item], words, " ")
  return split(words[1], names, ",")
}

# What the flag is followed by: "file", "other" or "".
function value_of(page, item) {
  if (term[page, item] !~ / /) return ""
  return tolower(term[page, item]) ~ / .*(file|path|folder)/ ? "file" : "other"
}

BEGIN {
  read_page(0, "")
  for (page = 1; page <= commands; ++page) read_page(page, command[page])
  read_reports()
  if (!commands || !reports) fail("the help lists no commands or no reports")
}
