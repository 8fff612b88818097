"""Work on a set of clusters: finding them in files, previewing them all, and comparing two."""
