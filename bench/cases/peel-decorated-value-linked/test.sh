#!/bin/sh
# spirv-opt 2026.4 --loop-peeling segfaults on a decorated value inside a loop.
# The input is the four sources of examples/loop-peeling, with line info, linked into one module with four entry points.
for module; do :; done
dir=$(mktemp -d) || exit 2
trap 'rm -rf "$dir"' EXIT
ulimit -c 0

timeout 10 spirv-opt --loop-peeling "$module" -o "$dir/out.spv" >/dev/null 2>&1
[ $? -eq 139 ] || exit 1
# A segfault prints nothing, so pin it: without the RelaxedPrecision decorations the pass succeeds.
timeout 10 spirv-dis-2023.1 --raw-id "$module" | grep -v 'OpDecorate %[0-9]* RelaxedPrecision$' >"$dir/text"
timeout 10 spirv-as-2023.1 --target-env spv1.0 "$dir/text" -o "$dir/plain.spv" || exit 1
timeout 10 spirv-opt --loop-peeling "$dir/plain.spv" -o "$dir/out.spv" >/dev/null 2>&1
