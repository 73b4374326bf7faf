"""Open documents, caches and background jobs: the one API that both front ends call."""
