#!/bin/sh
# Interesting when the validator prints this message. Leave ids out of the pattern: the reduction renumbers them.
spirv-val "$1" 2>&1 | grep -q 'Expected Image Operand ConstOffset to be a const object'
