# shellcheck shell=bash
# Real shared file systems: the werror build's programs across two clients of MooseFS, and of NFS.
clients=${root:?}/test/mpi/clients programs=${builds:?}/moosefs guest=$builds/guest

# add_unless_skipped NAME COMMAND...
add_unless_skipped() {
  # shellcheck disable=SC2016 # The inner shell expands it.
  [[ -z $why_not ]] || set -- "$1" sh -c 'echo "skipped: $0" && exit 77' "$why_not"
  add_check "$@"
}

# Unpacking Debian's packages, unlike installing them, starts no service.
unpack_moosefs() {
  local package
  [[ ! -x $programs/usr/bin/mfsmount ]] || return 0
  mkdir -p "$programs" && cd "$programs" || return
  apt-get download moosefs-{master,chunkserver,client} ||
    { apt-get update && apt-get download moosefs-{master,chunkserver,client}; } || return
  for package in moosefs-{master,chunkserver,client}_*.deb; do dpkg -x "$package" . || return; done
}

unpack_guest() {
  [[ -f $guest/initrd.cpio ]] || "$clients/guest" unpack "$guest" ||
    { apt-get update && "$clients/guest" unpack "$guest"; }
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
  add_unless_skipped two-clients/$locks "$clients/moosefs.sh" "$builds/werror" "$programs" $locks
done

why_not=''
if [[ $(uname -m) != x86_64 ]] || ! has_command apt-get || ! werror_is_for_debians_mpich; then
  why_not='needs apt-get and the mpich of Debian, on x86-64'
elif ! (provide qemu-system-x86) || ! is_present qemu-system-x86; then
  why_not='qemu-system-x86 is missing, and cannot be installed'
elif ! unpack_guest &>"$guest.log"; then
  why_not="cannot download the kernel of Debian; see $guest.log"
fi
add_unless_skipped two-clients/nfs "$clients/guest" run "$guest" "$clients/nfs.sh" "$builds/werror"
