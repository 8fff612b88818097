"""A cluster infrastructure compiler. The command line is its public interface."""
