"""Each trial's memory. It is sparse and filled on demand: any pointer works, and none is a real one."""
