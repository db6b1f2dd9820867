"""Makes the files of a release from programs that are already built."""
