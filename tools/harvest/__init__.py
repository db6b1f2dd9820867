"""Lists the GPU failures that a program can print, and those of them that `cuwhy explain` does not recognise."""
