"""From folders to pairs of files, and from files and arrays to pixels. Nothing here writes."""
