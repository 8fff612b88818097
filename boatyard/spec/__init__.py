"""Reading YAML into typed, defaulted and validated models."""
