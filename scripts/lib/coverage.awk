# Reports the lines run in each source, worst first, and fails if the total is below `floor` percent.
# The first input lists the sources that must be accounted for. The rest is from `gcov --stdout`.

function percent(part, whole) {
  return whole > 0 ? int(1000 * part / whole) / 10 : 0
}

function row(name, run_lines, all_lines) {
  return sprintf("%6.1f%% %6d %6d  %s", percent(run_lines, all_lines), all_lines,
    all_lines - run_lines, name)
}

# Without the compiler's word, every line that is not blank or a comment counts.
function lines_of_code(file,    text, found) {
  while ((getline text <(root "/" file)) > 0) found += text !~ /^[ \t]*(\/\/.*)?$/
  close(root "/" file)
  return found
}

BEGIN { FS = ":" }

FNR == NR { wanted[$0]; next }

# A path is one of ours if it ends like one. The ROMIO driver is compiled from a copy.
$2 + 0 == 0 && $3 == "Source" {
  for (file = $4; !(file in wanted) && sub(/^[^\/]*\//, "", file);) continue
  if (file in wanted) built[file]
  next
}

# A line of a header or a template comes many times, and has run if it has run anywhere.
file in wanted && $1 ~ /^ *([0-9]+\*?|#####|=====)$/ {
  line = file SUBSEP ($2 + 0)
  if (!(line in seen)) lines[file]++
  seen[line]
  if ($1 + 0 > 0 && !(line in reached)) {
    reached[line]
    run[file]++
  }
}

END {
  print "    Run  Lines Missed"
  fflush()
  for (file in wanted) {
    note = ""
    if (!(file in built) && file !~ /\.(h|hpp)$/) {
      lines[file] = lines_of_code(file)
      note = " (not compiled with coverage)"
    }
    if (lines[file] == 0) continue
    print row(file note, run[file], lines[file]) | "sort -n"
    folder = substr(file, 1, index(file, "/") - 1)
    folder_lines[folder] += lines[file]
    folder_run[folder] += run[file]
    total_lines += lines[file]
    total_run += run[file]
  }
  close("sort -n")
  print ""
  print row("src", folder_run["src"], folder_lines["src"])
  print row("adio", folder_run["adio"], folder_lines["adio"])
  print row("total", total_run, total_lines)
  exit percent(total_run, total_lines) < floor
}
