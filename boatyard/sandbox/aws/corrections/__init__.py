"""Makes moto behave as AWS is documented to. Importing this package applies every correction."""
