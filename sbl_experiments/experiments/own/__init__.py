"""A user's own code as a method or as a source of data: finding it, calling it, and knowing what it depends on."""
