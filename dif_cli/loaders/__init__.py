"""Files to `Responses`: one reader a format, one scoring step for all."""
