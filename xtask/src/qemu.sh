#!/bin/sh
# Stands in for the program of QEMU that has this file's name, and runs it from the packages unpacked beside it.
root=$(dirname "$0")/../root
export LD_LIBRARY_PATH="$root/usr/lib/x86_64-linux-gnu:$root/lib/x86_64-linux-gnu"
export QEMU_MODULE_DIR="$root/usr/lib/x86_64-linux-gnu/qemu"
case $0 in
*/qemu-img) exec "$root/usr/bin/qemu-img" "$@" ;;
*) exec "$root/usr/bin/qemu-system-x86_64" -L "$root/usr/share/qemu" -L "$root/usr/share/seabios" "$@" ;;
esac
