"""Runs a kernel as whole workgroups, and finds LDS races, overruns and stray barriers in the trace."""
