#!/usr/bin/env bash
# symbols.sh LIBRARY: what an installed library exports, and its soname.
# shellcheck source=test/packaging/tools/common.sh
source "$(dirname "$0")/../tools/common.sh"
name=$1 library=$build/src/.libs/$1.so
[[ -f $library ]] || skip "$name is not in this build"
command -v objdump >/dev/null || skip "no binutils"

exports_of() {
  nm --dynamic --defined-only --portability "$1" | cut -d ' ' -f 1 | LC_ALL=C sort
}

mpi_has_large_counts() {
  local mpi
  mpi=$(ldd "$library" | awk '$1 ~ /^libmpi(ch|_abi)?\.so/ { print $3; exit }')
  [[ -f $mpi ]] || fail "$name links no MPI"
  [[ $(exports_of "$mpi") == *MPI_File_write_at_c* ]]
}

expected_libgpuio() {
  local data=(
    {read,write}{,_at,_all,_at_all,_shared,_ordered}
    {read,write}{_all,_at_all,_ordered}_begin
    i{read,write}{,_at,_all,_at_all,_shared})
  local calls=("${data[@]}" {read,write}{_all,_at_all,_ordered}_end
    open close sync {get,set}_{view,info,size} get_amode get_type_extent delete preallocate seek{,_shared}
    set_atomicity)
  if mpi_has_large_counts; then calls+=("${data[@]/%/_c}" get_type_extent_c); fi
  echo "${calls[@]/#/MPI_File_}" "${calls[@]/#/PMPI_File_}"
  echo {,P}MPI_{{Wait,Test}{,all,any,some},Request_get_status,Init,Init_thread,Abort,Finalize} MPI_Query_thread
  echo {rename,link,symlink,unlink}{,at} renameat2 remove
  echo gpuio_{add_ze_context,file_order_after,flush,order_after,remove_ze_context}
}

expected_libgpuio-core() {
  echo gpuio_core_{access,changed,close,error,get_view,hold_pointer,open,opens,complete}
  echo gpuio_core_{request_failure,wants_threads,wait_for_folder,before_abort,before_finalize,resized}
  echo gpuio_core_{plain_hints,set_view,show_settings,sync,tie,type_extent,use_context,version}
  echo gpuio_core_{deferred_end,drain,drain_from,end_split,flush,may_defer,moved_pointer}
  echo gpuio_core_{cut,drained,rounds,team_{close,open,vote},transfer_{done,end,start}}
  echo gpuio_core_compress{,_declined,_sum,_why_not} gpuio_core_catch_writes
  echo gpuio_core_{view_ended,wait_for_name}
  echo gpuio_core_buffer_{free,of_boxes,of_parts,of_type,on_device}
  echo gpuio_core_{cpu_can_read,on_device,serves,window_give_back,window_size,window_take}
  echo gpuio_core_{defers,narrow,library_file_{close,drain,of,open},stage,swap,tie_thread,vote,widen}
}

expected_libgpuio-hdf5() {
  echo {,__wrap_}H5{A,D}{read,write}{,_async}
  echo {,__wrap_}H5D{read,write}_{chunk,multi,multi_async}
  echo {,__wrap_}H5{Dread_chunk1,Dread_chunk2,Pset_all_coll_metadata_ops}
  echo {,__wrap_}H5{Dcreate2,Dcreate_anon,Dopen2,Oopen,Dvlen_reclaim,Treclaim,Tconvert}
  echo {,__wrap_}H5{D{fill,iterate,gather,scatter},P{set,get}_fill_value,{Fget,Pset}_file_image}
  echo {,__wrap_}H5{F{create,open},Ldelete{,_by_idx},Dset_extent,Ocopy}{,_async}
  echo {,__wrap_}H5{Gunlink,Gcreate_anon,Odecr_refcount,Sselect_{hyperslab,elements}}
}

expected_libgpuio-pnetcdf() {
  local type
  for type in '' _{text,schar,uchar,short,ushort,int,uint,long,float,double,longlong,ulonglong}; do
    echo ncmpi_{put,get}_var{,1,a,s,m,n}"$type"{,_all}
    echo ncmpi_{iput,bput,iget}_var{,1,a,s,m,n}"$type"
    echo ncmpi_{put,get}_att"$type"
    echo ncmpi_{mput,mget}_var{,1,a,s,m}"$type"{,_all}
  done
  echo ncmpi_{put,get}_vard{,_all} ncmpi_{abort,cancel,close,create,open,wait,wait_all}
  echo ncmpi_{put,get}_att_ubyte ncmpi_{def,inq}_var_fill ncmpi_{redef,begin_indep_data}
}

expected_libgpuio-netcdf() {
  local type
  for type in '' _{text,string,schar,uchar,ubyte,float,double} _{,u}{short,int,longlong} _long; do
    echo nc_{put,get}_{att,var{,1,a,s,m}}"$type"
  done
  echo nc_{create,open}_par{,_fortran} nc_{abort,close,def_var,var_par_access} nc_{def,inq}_var_fill
  echo __netcdf_MOD_nf90_{put,get}_var_{1..7}d_{four,eight}byteint
}

expected_libgpuio-crash() {
  echo sigaction signal __sysv_signal
}

expected_gpuio-bench-hdf5() {
  echo gpuio_bench_new
}

"expected_$name" | tr ' ' '\n' | LC_ALL=C sort >expected
exports_of "$library" >exported
diff -u expected exported || fail "$name exports other symbols than this test lists"

if [[ $name == lib* ]]; then
  soname=$(objdump --private-headers "$library" | awk '$1 == "SONAME" { print $2 }')
  [[ $soname == "$name.so.0" ]] || fail "the soname is '$soname'"
  # std::call_once and std::future have some. Python could then load gpuio only before any C++ ran.
  ! readelf --relocs --wide "$library" | grep -E '(TPOFF|TPREL).* _Z' ||
    fail "$name needs another library's thread-local variables in static storage"
fi
