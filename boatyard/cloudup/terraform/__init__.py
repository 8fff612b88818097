"""A graph as Terraform. Rendering is pure, and gives the same bytes on every run."""

from boatyard.cloudup.terraform.configuration import MAIN_FILE, render
from boatyard.cloudup.terraform.files import write_files

__all__ = ["MAIN_FILE", "render", "write_files"]
