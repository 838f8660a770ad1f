"""From users' files to directions: what `sblx estimate` does."""
