"""The proofs of the job queue."""
