"""The library's calls, which play games and then read them. Each has a module named for it."""
