"""Generate, replicate, summarize."""
