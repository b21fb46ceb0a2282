"""What each command shows of its tables. Each module has `view(report, source)`."""
