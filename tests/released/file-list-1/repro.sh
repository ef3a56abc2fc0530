#!/bin/sh
# Exits with 0 if the bug shows, with 1 if not. (spirv-shrink bundle, format 1)
dir=$(dirname -- "$0") tmp=${TMPDIR:-/tmp}/repro.$$
mkdir -m 700 "$tmp" || exit 2
trap 'rm -rf "$tmp"' EXIT
trap 'exit 2' HUP INT TERM
ulimit -c 0
spv=$tmp/run/reduced.spv out=$tmp/run/out.spv log=$tmp/log

try() {
  rm -rf "$tmp/run" && mkdir -p "$tmp/run/cwd" && cp -- "$dir"/reduced.spv "$tmp/run" || exit 2
  cp -R -- "$dir/files/." "$tmp/run/cwd" && chmod -R u+w "$tmp/run" || exit 2
  (cd "$tmp/run/cwd" && exec ./check.sh "$spv") </dev/null >"$log.1" 2>"$log.2"
  rc=$?
  { cat "$log.1"; [ ! -s "$log.1" ] || echo; cat "$log.2"; } | tee "$log"
  [ "$rc" -eq 0 ]
}

n=0
while [ $((n += 1)) -le 1 ]; do
  try && echo 'The bug shows.' && exit 0
done
echo "The bug does not show (exit $rc)."
exit 1
