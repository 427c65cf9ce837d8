"""Many cores behind one job queue."""
