function roff(words) {
  words = replace(replace(words, "\\", "\\e"), "-", "\\-")
  return "\\&" replace(replace(words, "`", "\\(ga"), "'", "\\(aq")
}

function write_entry(name, meaning) {
  print ".TP\n\\fB" roff(replace(name, ",-", ", -")) "\\fR\n" roff(meaning)
}

function write_items(page,    item) {
  for (item = 1; item <= items[page]; ++item) {
    if (term[page, item] != "") write_entry(term[page, item], text[page, item])
    else print ".PP\n" roff(text[page, item])
  }
}

BEGIN {
  run("--version", release)
  print ".TH KERNLANE 1 \"\" \"" release[1] "\" \"User Commands\"\n.nh\n.ad l"
  print ".SH NAME\nkernlane \\- profiler for programs that use an accelerator"
  print ".SH SYNOPSIS\n" roff(usage[0])
  print ".SH DESCRIPTION"
  write_items(0)
  print ".SH COMMANDS"
  for (page = 1; page <= commands; ++page) {
    print ".SS " roff("kernlane " command[page])
    if (usage[page] != "") print "\\fB" roff(usage[page]) "\\fR"
    write_items(page)
  }
  print ".SH REPORTS"
  for (at = 1; at <= reports; ++at) write_entry(report[at], shows[at])
  print ".SH SEE ALSO\nThe manual, in \\fIshare/doc/kernlane\\fR under the installation's prefix."
}
