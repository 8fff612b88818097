"""The program that boots an instance. It needs Python 3.10 and its standard library, no more."""
