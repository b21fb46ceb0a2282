"""The commands: flags to spec, call, print."""
