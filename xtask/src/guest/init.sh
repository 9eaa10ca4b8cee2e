#!/bin/sh
# The tiny guest's first process. It sets the machine up from the seed disk, as cloud-init would, and then only waits.
# If it fails, the kernel panics and QEMU ends. It never touches a persistent disk.
set -eu
export PATH=/usr/sbin:/usr/bin:/sbin:/bin

mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mkdir /dev/pts
mount -t devpts devpts /dev/pts
for module in /lib/modules/*; do
  insmod "$module"
done

# Sets `found` to the entry of a folder in /sys whose attribute has a value.
find_device() {
  for path in "$1"/*; do
    found=${path##*/} value=
    if [ -e "$path/$2" ]; then read -r value <"$path/$2" || :; fi
    if [ "$value" = "$3" ]; then return 0; fi
  done
  return 1
}

find_device /sys/block serial seed
mount -t vfat -o ro,umask=077 "/dev/$found" /seed
hostname -F /seed/hostname
echo "127.0.1.1 $(hostname)" >>/etc/hosts

echo 0 >/proc/sys/net/ipv6/conf/default/accept_dad
ip link set lo up
while read -r kind card first second; do
  case $kind in
  card)
    find_device /sys/class/net address "$first"
    echo 0 >"/proc/sys/net/ipv6/conf/$found/accept_dad"
    ip link set "$found" name "$card" up
    ;;
  address) ip address add "$first" dev "$card" ;;
  route) ip route add "$first" via "$second" dev "$card" ;;
  dns) echo "nameserver $first" >>/etc/resolv.conf ;;
  esac
done </seed/network

if find_device /sys/block serial scratch; then
  mkfs.ext4 -q "/dev/$found"
  mount "/dev/$found" /var/vcap/data
fi

shut_down() {
  set +e
  kill -TERM -1
  sleep 0.2
  kill -KILL -1
  umount -a -r 2>/dev/null
  poweroff -f
}
# `reboot`, `halt` and `poweroff` send these, and acpid runs `poweroff` for the power button.
trap shut_down TERM USR1 USR2
acpid

if [ -e /seed/host_key ]; then
  cp /seed/authorized_keys /root/.ssh/
  dropbearconvert openssh dropbear /seed/host_key /run/host_key 2>/dev/null
  dropbear -s -r /run/host_key
fi
sh /seed/announce

while :; do
  sleep 86400 &
  wait || :
done
