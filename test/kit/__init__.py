"""Iceberg's own Java test suites against a real Tarn process."""
