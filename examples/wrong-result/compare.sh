#!/bin/sh
# Interesting when the shader fills its buffer differently after partial loop unrolling.
# Every step must succeed: a crash or a rejected module is another bug.
set -e
spirv-opt --ssa-rewrite --loop-unroll-partial=2 "$1" -o unrolled.spv
spirv-val unrolled.spv
./dispatch "$1" >expected.txt
./dispatch unrolled.spv >actual.txt
[ "$(cat expected.txt)" != "$(cat actual.txt)" ]
