#!/bin/sh
# spirv-opt 2026.4 --loop-fusion dies of SIGFPE in LoopDependenceAnalysis::GCDMIVTest, where the GCD is zero.
# The input is source.comp after --strip-debug --ssa-rewrite --eliminate-dead-code-aggressive.
for module; do :; done
dir=$(mktemp -d) || exit 2
trap 'rm -rf "$dir"' EXIT
ulimit -c 0

timeout 10 spirv-opt --loop-fusion=100 "$module" -o "$dir/out.spv" >/dev/null 2>&1
[ $? -eq 136 ] || exit 1
# A loop whose step is zero divides by zero in another test, so pin it: no step is zero, and one of several subscripts is i - i.
timeout 10 spirv-dis --raw-id "$module" | awk '
  $3 == "OpConstantNull" || $3 == "OpUndef" || ($3 == "OpConstant" && $5 == 0) { nothing[$1] }
  $3 == "OpPhi" { for (i = 5; i <= NF; i += 2) step[$i] }
  $3 ~ /^OpI(Add|Sub)$/ && $1 in step && ($5 in nothing || $6 in nothing || $5 == $6) { stuck = 1 }
  $3 == "OpISub" && $5 == $6 { zero[$1] }
  $3 == "OpAccessChain" && NF > 6 { for (i = 6; i <= NF; i++) if ($i in zero) found = 1 }
  END { exit !found || stuck }'
