"""Item curves, asymptotic indices, calibration and linking."""
