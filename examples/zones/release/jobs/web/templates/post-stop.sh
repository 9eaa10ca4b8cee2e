#!/bin/sh
set -eu
pidfile=/var/vcap/sys/run/web/server.pid
if [ -e "$pidfile" ]; then
  kill "$(cat "$pidfile")" || :
  rm "$pidfile"
fi
