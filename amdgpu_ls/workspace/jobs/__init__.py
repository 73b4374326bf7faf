"""Work for LLVM and the simulator. Each module has a `JOB`: see `workspace/background/job.py`.

Every check loads them all, with LLVM or without, so a job imports what it runs only when it runs.
"""
