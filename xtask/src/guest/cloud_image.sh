#!/bin/sh
# Runs inside a new Debian system, and packs it as /disk.raw: one partition, with GRUB in the gap before it.
# Nothing here knows vmuster. The guest learns all from cloud-init, as one that a distribution publishes does.
set -eu
mib=1024

echo 'LABEL=root / ext4 defaults 0 1' >/etc/fstab
echo 'LANG=C.UTF-8' >/etc/default/locale
systemctl --quiet enable systemd-networkd
rm -f /etc/ssh/ssh_host_* /etc/hostname /etc/resolv.conf
: >/etc/machine-id

mkdir /copy
tar -c -f - -C / --one-file-system --exclude=./copy . | tar -x -p -f - -C /copy
truncate -s "${mib}M" /disk.raw
echo 'start=2048, bootable' | sfdisk --quiet /disk.raw
mkfs.ext4 -q -F -L root -d /copy -E offset=1048576 /disk.raw "$((mib - 1))M"

cat >/tmp/grub.cfg <<CONFIG
set root=hd0,msdos1
linux /vmlinuz root=LABEL=root ro console=ttyS0 no_timer_check
initrd /initrd.img
boot
CONFIG
grub-mkimage -O i386-pc -p / -c /tmp/grub.cfg -o /tmp/core.img biosdisk part_msdos ext2 linux boot
dd if=/usr/lib/grub/i386-pc/boot.img of=/disk.raw bs=440 count=1 conv=notrunc status=none
dd if=/tmp/core.img of=/disk.raw bs=512 seek=1 conv=notrunc status=none
