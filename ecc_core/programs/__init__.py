"""The built-in command sets, a package each."""
