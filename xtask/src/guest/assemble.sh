#!/bin/sh
# Usage: assemble.sh PACKAGES INIT OUT
# Makes OUT/vmlinuz and OUT/initrd from the Debian packages that are unpacked in PACKAGES. It needs no root.
set -eu
umask 022
packages=$1 init=$2 out=$3
root=$out/root

# Each comes after those that it needs. One that a kernel has built in has no file.
modules='virtio_ring virtio virtio_pci_legacy_dev virtio_pci_modern_dev virtio_pci rng-core virtio-rng virtio_blk
  failover net_failover virtio_net evdev button fat vfat nls_cp437 nls_ascii'

# Releases differ in which files they keep under /usr.
locate() {
  find "$packages" -path '*/share' -prune -o \( -type f -o -type l \) -path "*/$1" -print | sort | head -n 1 | grep .
}

mkdir -p "$root"
cd "$root"
mkdir -p bin sbin usr/bin usr/sbin lib/modules lib64 etc/acpi/PWRF dev proc sys seed run tmp root/.ssh var/log var/vcap/data
chmod 1777 tmp
chmod 700 root root/.ssh
ln -s /run var/run

busybox=$(locate bin/busybox)
cp "$busybox" bin/
"$busybox" --list-full | while read -r applet; do
  [ -e "$applet" ] || ln -s /bin/busybox "$applet"
done

loader=$(locate x86_64-linux-gnu/ld-linux-x86-64.so.2)
cp "$loader" lib64/
libraries=$packages/lib/x86_64-linux-gnu:$packages/usr/lib/x86_64-linux-gnu
for name in dropbear dropbearconvert mkfs.ext4 resize2fs e2fsck; do
  program=$(locate "*bin/$name")
  cp "$program" "usr/sbin/$name"
  "$loader" --inhibit-cache --library-path "$libraries" --list "$program" | while read -r library arrow path _; do
    if [ "$arrow" = '=>' ] && [ "$library" = "${library##*/}" ]; then cp "$path" "lib/$library"; fi
  done
done
cp "$(locate etc/mke2fs.conf)" etc/

position=10
for name in $modules; do
  position=$((position + 1))
  if file=$(locate "$name.ko*"); then cp "$file" "lib/modules/$position-${file##*/}"; fi
done

printf '%s\n' 'root:*:0:0::/root:/bin/sh' 'vcap:*:1000:1000::/var/vcap:/bin/sh' >etc/passwd
printf '%s\n' 'root:x:0:' 'tty:x:5:' 'vcap:x:1000:' >etc/group
printf '%s\n' '127.0.0.1 localhost' '::1 localhost' >etc/hosts
printf '%s\n' '#!/bin/sh' 'exec poweroff' >etc/acpi/PWRF/00000080
ln -s /proc/mounts etc/mtab
cp "$init" init
chmod +x init etc/acpi/PWRF/00000080

# Not compressed: an emulated processor takes longer to unpack it than to read it.
find . | sort | "$busybox" cpio -o -H newc -R 0:0 >"$out/initrd"
cp "$(locate 'boot/vmlinuz-*')" "$out/vmlinuz"
cd "$out"
rm -r "$root"
