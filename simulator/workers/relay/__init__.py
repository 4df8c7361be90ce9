"""What runs in Ray's driver and on its workers. Importing this package loads nothing heavy."""
