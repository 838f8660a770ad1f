"""Direction finding in rooms, from the moments at which a sound has arrived and its echoes have not."""
