#!/bin/sh
# Serves the page on port 80: with busybox in the tiny guest, and with the Python that any cloud-init guest has.
set -eu
cd /var/vcap/jobs/web/site
if command -v python3 >/dev/null; then
  setsid python3 -m http.server 80 &
else
  setsid busybox httpd -f &
fi
echo $! >/var/vcap/sys/run/web/server.pid

# The deploy goes on once this script ends, so wait until port 80 is open. If the server ends first, this fails.
until grep -qs ':0050 0*:0000 0A' /proc/net/tcp /proc/net/tcp6; do
  kill -0 $!
  sleep 0.02
done
