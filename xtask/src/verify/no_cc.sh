#!/bin/sh
# A C compiler for a type check, which links nothing: it leaves each object empty.
while [ $# -gt 0 ]; do
  case $1 in '-?') exit 1 ;; -E) echo '"clang"' ;; -o) : >"$2" ;; esac
  shift
done
