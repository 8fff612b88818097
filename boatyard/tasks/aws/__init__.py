"""The kinds of AWS resource."""
