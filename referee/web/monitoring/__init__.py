"""The workers' page and the metrics."""
