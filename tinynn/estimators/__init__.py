"""Classifier and Regressor. `fit.py` lists the stages of a fit, and each stage has a folder."""
