"""Work for LLVM and the simulator. Each module has a `JOB`: see `workspace/background/job.py`."""
