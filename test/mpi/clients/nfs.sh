#!/usr/bin/env bash
# Usage: guest run FOLDER nfs.sh BUILD_FOLDER [COMMAND...]
#
# Runs the tests of file systems, or else COMMAND, with one rank on each of two clients of NFS 4.2.
# The guest's kernel is both the server and the clients, which have the default mount options.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
build=$(realpath "$1") folder=/run/nfs locks=global
if [[ ! -x /run/bin/busybox ]]; then
  echo "nfs.sh: this starts a server and changes the kernel's settings, so run it in ./guest" >&2
  exit 2
fi

# The kernel would ask rpc.mountd about the client, the export and its handle. Here are the answers.
serve() {
  local exported=$folder/exported for_ever=2147483647 caches=/proc/net/rpc
  local root_handle='\x00000000'
  local flags=$((0x2000 | 0x400)) # fsid=0 and no_subtree_check. Root stays root.
  mkdir -p $exported $folder/state
  mount -t tmpfs none $exported
  mount -t nfsd none /proc/fs/nfsd
  # The two mounts are one client to the server, so neither would recall the other's delegation.
  echo 0 >/proc/sys/fs/leases-enable
  echo $folder/state >/proc/fs/nfsd/nfsv4recoverydir
  echo '-3 +4' >/proc/fs/nfsd/versions
  echo 'tcp 2049' >/proc/fs/nfsd/portlist
  echo 4 >/proc/fs/nfsd/threads
  echo Y >/proc/fs/nfsd/v4_end_grace # No client has anything to reclaim.
  echo "nfsd 127.0.0.1 $for_ever guest" >$caches/auth.unix.ip/channel
  echo "guest $exported $for_ever $flags 0 0 0" >$caches/nfsd.export/channel
  echo "guest 1 $root_handle $for_ever $exported" >$caches/nfsd.fh/channel
}

serve
for client in 0 1; do
  mkdir $folder/$client
  mount --internal-only -t nfs4 -o vers=4.2,addr=127.0.0.1,clientaddr=127.0.0.1,nosharecache \
    127.0.0.1:/ $folder/$client
done
if [[ $(stat -c %d $folder/0) == "$(stat -c %d $folder/1)" ]]; then
  echo "nfs.sh: the two mounts share one cache" >&2
  exit 1
fi

# shellcheck source=test/mpi/clients/across.sh
source "$here/across.sh"
(($# > 1)) || set -- "$1" "$build/test/mpi/suite" --gtest_filter='AnyFileSystem.*:RandomHistories.*'
TEST_CASES=${TEST_CASES:-20} across "${@:2}"
