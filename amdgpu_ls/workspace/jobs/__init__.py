"""Work that needs LLVM. Each module has a `JOB`; `workspace/job.py` says what one is."""
