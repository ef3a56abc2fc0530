#!/bin/sh
# Interesting when the optimizer succeeds, but the validator finds this fault in what it wrote.
spirv-opt --loop-unroll-partial=2 "$1" -o optimized.spv || exit 1
spirv-val optimized.spv 2>&1 | grep -q 'is already a merge block for another header'
