#!/bin/sh
# Interesting when the optimizer dies of a segmentation fault: signal 11, which a shell reports as 128 + 11.
spirv-opt --loop-peeling "$1" -o optimized.spv
[ $? -eq 139 ]
