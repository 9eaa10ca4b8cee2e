#!/bin/sh
# Persistent disks, and the processes of jobs. The caller sets `root` and appends calls of these functions.
# A disk is written `serial:TEXT`, or `scsi:PATTERN` for its folder in /sys.
set -eu
: "${root:?}"
PATH=$PATH:/usr/sbin:/sbin

device_of() {
    case $1 in
    scsi:*)
        # Two disks that match are as good as none: the wrong one might be formatted.
        # shellcheck disable=SC2086
        set -- ${1#scsi:}/block/sd*
        [ "$#" -gt 1 ] || [ ! -b "/dev/${1##*/}" ] || echo "/dev/${1##*/}"
        ;;
    serial:*)
        for file in /sys/block/*/serial; do
            serial=
            # The file has no line break at its end, so `read` fails even as it succeeds.
            read -r serial 2>/dev/null <"$file" || true
            [ "$serial" = "${1#serial:}" ] || continue
            name=${file%/serial}
            [ ! -b "/dev/${name##*/}" ] || echo "/dev/${name##*/}"
            return
        done
        ;;
    esac
}

# Not every controller announces a disk that is plugged in.
scan_scsi() {
    for host in /sys/class/scsi_host/*/scan; do
        echo '- - -' 2>/dev/null >"$host" || true
    done
}

# A disk that was just attached takes a moment to appear.
await_device() {
    tries=600
    while [ "$tries" -gt 0 ]; do
        found=$(device_of "$1")
        if [ -n "$found" ]; then
            echo "$found"
            return
        fi
        [ "${1%%:*}" != scsi ] || [ $((tries % 50)) -ne 0 ] || scan_scsi
        sleep 0.1
        tries=$((tries - 1))
    done
    echo "the disk with ${1%%:*} ${1#*:} did not appear within a minute" >&2
    return 1
}

# Prints the device that is mounted at a folder.
mounted_at() {
    while read -r source target _; do
        [ "$target" != "$1" ] || echo "$source"
    done </proc/mounts
}

# format_disk DISK
format_disk() {
    device=$(await_device "$1")
    mkfs.ext4 -q -F -E nodiscard,lazy_itable_init=1,lazy_journal_init=1 "$device" </dev/null >&2
}

# format_if_empty DISK: for one that an earlier run made, since someone may have used it in between.
format_if_empty() {
    device=$(await_device "$1")
    sample=$(mktemp)
    head -c 1048576 "$device" >"$sample"
    used=$(tr -d '\000' <"$sample" | wc -c)
    rm "$sample"
    [ "$used" -gt 0 ] || format_disk "$1"
}

# mount_disk DISK FOLDER
mount_disk() {
    device=$(await_device "$1")
    case $(mounted_at "$2") in
    "$device") ;;
    '') mkdir -p "$2" && mount -t ext4 "$device" "$2" ;;
    *) echo "something else is mounted at $2" >&2 && return 1 ;;
    esac
}

# fill_disk DISK: grows a mounted file system to the size of its disk.
fill_disk() {
    device=$(await_device "$1")
    # A SCSI disk that came back at the same place may still show its old size.
    rescan=/sys/block/${device##*/}/device/rescan
    [ ! -e "$rescan" ] || echo 1 >"$rescan"
    resize2fs "$device" </dev/null >&2
}

# Prints the last folder at which a device is mounted.
folder_of() {
    last=
    while read -r source target _; do
        [ "$source" != "$1" ] || last=$target
    done </proc/mounts
    printf %b "$last"
}

# unmount_disk DISK: a process that was told to end may need a moment to let go.
unmount_disk() {
    sync
    device=$(await_device "$1")
    tries=10
    while folder=$(folder_of "$device") && [ -n "$folder" ]; do
        reason=$(umount "$folder" 2>&1) && continue
        tries=$((tries - 1))
        [ "$tries" -gt 0 ] || { echo "$reason; does a process still use it?" >&2 && return 1; }
        sleep 1
    done
}

# copy_disk FROM TO: formats the second. An interrupted copy may have left both mounted.
copy_disk() {
    unmount_disk "$1"
    unmount_disk "$2"
    format_disk "$2"
    mount_disk "$1" "$root/copy/from"
    mount_disk "$2" "$root/copy/to"
    cp -a "$root/copy/from/." "$root/copy/to/"
    unmount_disk "$1"
    unmount_disk "$2"
}

# Prints `mounted FOLDER` for each mount.
list_mounts() {
    while read -r _ target _; do
        echo "mounted $target"
    done </proc/mounts
}

# Prints `up FILE` or `down FILE` for each pid file of an installed job.
list_processes() {
    for job in "$root"/jobs/*; do
        for file in "$root/sys/run/${job##*/}"/*.pid; do
            [ -f "$file" ] || continue
            pid=
            read -r pid <"$file" || true
            if [ -n "$pid" ] && [ -d "/proc/$pid" ]; then echo "up $file"; else echo "down $file"; fi
        done
    done
}
