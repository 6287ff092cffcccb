"""Classifier and Regressor: everything that is automatic."""
