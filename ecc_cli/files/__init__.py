"""The command's options that name files: what each reads, and what each may replace."""
