"""What people read: terminal tables, charts and pages. The figures come from `analysis`."""
