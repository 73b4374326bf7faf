"""Exact floating point. Values are bit patterns, and are worked on as doubles with a remainder."""
