#!/bin/sh
# Stands in for the program that has this file's name, and runs it from Debian's packages, unpacked beside it.
# They bring their own loader and libraries, so it does not matter which of those the machine has.
root=${0%/*}/../root
libraries=$root/usr/lib/x86_64-linux-gnu
loader=$libraries/ld-linux-x86-64.so.2
[ -e "$loader" ] || loader=$root/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2

run() {
  exec "$loader" --inhibit-cache --library-path "$libraries:${loader%/*}" "$@"
}

# Prints its arguments as a search path.
search_path() {
  IFS=:
  echo "$*"
}

case ${0##*/} in
qemu-img | genisoimage) run "$root/usr/bin/${0##*/}" "$@" ;;
qemu-system-x86_64)
  export QEMU_MODULE_DIR="$libraries/qemu"
  run "$root/usr/bin/qemu-system-x86_64" -L "$root/usr/share/qemu" -L "$root/usr/share/seabios" "$@"
  ;;
rubocop)
  ruby=$root/usr/lib/ruby gems=$root/usr/share/rubygems-integration
  RUBYLIB=$(search_path "$ruby"/vendor_ruby "$libraries"/ruby/vendor_ruby/* "$ruby"/[0-9]* "$libraries"/ruby/[0-9]*)
  GEM_PATH=$(search_path "$gems"/* "$libraries"/rubygems-integration/* "$ruby"/gems/*)
  export RUBYLIB GEM_PATH
  # One library looks for its table at Debian's absolute path, and then here.
  [ -e "$ruby/data" ] || ln -s ../../share/ruby-unicode-display-width "$ruby/data"
  run "$root/usr/bin/ruby" "$root/usr/bin/rubocop" "$@"
  ;;
*) echo "$0: no such program is unpacked here" >&2 && exit 127 ;;
esac
