"""Tests of Nessie's API, through its real clients."""
