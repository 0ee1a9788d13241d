# shellcheck shell=bash
# A real distributed file system: the werror build's programs across two clients of MooseFS.
programs=${builds:?}/moosefs

# Unpacking Debian's packages, unlike installing them, starts no service.
unpack_moosefs() {
  local package
  [[ ! -x $programs/usr/bin/mfsmount ]] || return 0
  mkdir -p "$programs" && cd "$programs" || return
  apt-get download moosefs-{master,chunkserver,client} ||
    { apt-get update && apt-get download moosefs-{master,chunkserver,client}; } || return
  for package in moosefs-{master,chunkserver,client}_*.deb; do dpkg -x "$package" . || return; done
}

why_not=''
if ((EUID != 0)) || [[ ! -c /dev/fuse ]]; then
  why_not='MooseFS needs root and /dev/fuse'
elif ! unshare --net --mount mount -t tmpfs none /mnt 2>/dev/null; then
  why_not='this machine allows no mount, or no network namespace'
elif ! has_command apt-get || ! werror_is_for_debians_mpich; then
  why_not='needs apt-get and the mpich of Debian'
elif ! (unpack_moosefs) &>"$builds/moosefs.log"; then
  why_not="cannot download MooseFS; see $builds/moosefs.log"
else
  require_packages iproute2 libfuse3-3
fi

for locks in global node; do
  if [[ -n $why_not ]]; then
    # shellcheck disable=SC2016 # The inner shell expands it.
    add_check two-clients/$locks sh -c 'echo "skipped: $0" && exit 77' "$why_not"
  else
    add_check two-clients/$locks "${root:?}/test/mpi/moosefs/run.sh" "$builds/werror" "$programs" $locks
  fi
done
