# True of the JSON of `gpuio-bench --scale 0.002 --repeat 3` on one rank.
def close_to($other): (. / $other - 1 | fabs) < 1e-6;

def consistent:
  . as $result
  | all(.methods[];
      . as $method
      | (.seconds | length == 3 and all(. > 0))
        and (.median_seconds | close_to($method.seconds | sort[1]))
        and (.bytes_per_second | close_to($result.bytes / $method.median_seconds))
        and (.gpuio_speedup
             | close_to($method.median_seconds / $result.methods.gpuio.median_seconds))
        and .spread >= 0
        and has("peak_host_bytes")
        and .verified_bytes >= 2 * $result.bytes);

def summary($direction):
  [.results[] | select(.direction == $direction) | [.workload, .bytes, (.methods | keys_unsorted)]];

["gpuio", "host", "swap", "pinned"] as $usual
| [
    ["contiguous", 67109 * 8, $usual],
    ["ghost", 24 * 24 * 24 * 8, $usual + ["packed"]],
    ["small-device", 16 * 4096, $usual],
    ["small-host", 16 * 4096, ["gpuio", "host"]],
    ["struct-field", 4194 * 8, $usual + ["packed"]],
    ["scattered", 400 * 8, $usual]
  ] as $expected
| all(.device, .device_api, .cpu, .mpi, .file_system; type == "string" and length > 0)
  and .door == "libgpuio.so"
  and .ranks == 1
  and .nodes == 1
  and summary("write") == $expected
  and summary("read") == $expected
  and all(.results[]; consistent)
