"""The values that every layer shares: responses, counts, settings, reports and errors."""
