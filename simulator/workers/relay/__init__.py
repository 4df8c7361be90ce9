"""What runs on Ray's side of a pool. Importing this package loads nothing heavy."""
