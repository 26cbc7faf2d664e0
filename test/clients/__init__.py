"""Real Iceberg clients against a real Tarn process."""
