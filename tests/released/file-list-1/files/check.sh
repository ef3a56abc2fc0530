#!/bin/sh
spirv-dis "$1" | grep -q OpFDiv
