"""Differential testing: runs random programs in every configuration, and diagnoses mismatches."""
