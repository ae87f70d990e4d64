"""Readers that turn files into typed columns."""
