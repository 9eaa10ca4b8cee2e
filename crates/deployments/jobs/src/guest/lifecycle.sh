#!/bin/sh
# Installs jobs and runs their lifecycle scripts. The caller sets `root` and appends a call of one function.
# On failure, stderr says why. Stdout has the end of the script's own output, which may hold secrets.
set -u
: "${root:?}"

# Replaces all jobs with those of the tar archive on stdin. A broken archive leaves the old ones in place.
install_jobs() {
    set -e
    umask 022
    rm -rf "$root/jobs.new" "$root/jobs.old"
    mkdir -p "$root/jobs.new"
    tar -x -f - -C "$root/jobs.new"
    for folder in "$root"/jobs.new/*; do
        [ -d "$folder" ] || continue
        for parent in data sys/log sys/run; do
            mkdir -p "$root/$parent/${folder##*/}"
        done
    done
    chgrp -R vcap "$root/jobs.new" 2>/dev/null || chgrp -R "${SUDO_GID:-$(id -g)}" "$root/jobs.new"
    [ ! -e "$root/jobs" ] || mv "$root/jobs" "$root/jobs.old"
    mv "$root/jobs.new" "$root/jobs"
    rm -rf "$root/jobs.old"
}

# run_script NAME [ARGUMENT]...: runs that script of $job. It gets none of the connection's streams, so a daemon that
# it leaves behind does not keep the connection open.
run_script() {
    name=$1
    shift
    out=$logs/$name.stdout.log
    err=$logs/$name.stderr.log
    out_start=$(($(wc -c <"$out") + 1))
    err_start=$(($(wc -c <"$err") + 1))
    "$root/jobs/$job/bin/$name" "$@" </dev/null >>"$out" 2>>"$err" || {
        echo "$name of job '$job' exited with $?; its logs are in $logs" >&2
        { tail -c "+$out_start" "$out" && tail -c "+$err_start" "$err"; } | tail -n 20
        return 1
    }
}

# run_drain drain CHANGE HASH: the script prints the seconds to wait. A negative number asks for another call afterwards.
run_drain() {
    while :; do
        : >"$logs/drain.stdout.log"
        run_script "$@" || return 1
        answer=$(sed 's/^[[:space:]]*//; s/[[:space:]]*$//' "$logs/drain.stdout.log")
        case ${answer#-} in
        '' | *[!0-9]*)
            echo "drain of job '$job' must print one whole number and nothing else; what it printed is in $logs/drain.stdout.log" >&2
            return 1
            ;;
        *[!0]*) sleep "${answer#-}" ;;
        *) return 0 ;;
        esac
        [ "$answer" != "${answer#-}" ] || return 0
        set -- drain job_check_status hash_unchanged
    done
}

# in_every_job RUNNER NAME [ARGUMENT]...: runs the script of each job that has it, all at once, and waits for them all.
in_every_job() {
    started=
    for script in "$root"/jobs/*/bin/"$2"; do
        [ -f "$script" ] || continue
        job=${script%/bin/*}
        job=${job##*/}
        logs=$root/sys/log/$job
        mkdir -p "$logs" || return 1
        (umask 027 && : >>"$logs/$2.stdout.log" && : >>"$logs/$2.stderr.log") || return 1
        "$@" &
        started="$started $!"
    done
    failed=0
    for process in $started; do
        wait "$process" || failed=1
    done
    return "$failed"
}

start_jobs() {
    in_every_job run_script pre-start && in_every_job run_script post-start
}

finish_deploy() {
    in_every_job run_script post-deploy
}

# stop_jobs CHANGE HASH
stop_jobs() {
    in_every_job run_script pre-stop && in_every_job run_drain drain "$@" && stop_undrained
}

stop_undrained() {
    in_every_job run_script post-stop
}
