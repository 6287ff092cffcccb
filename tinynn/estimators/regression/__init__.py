"""The stages that only a Regressor has."""
