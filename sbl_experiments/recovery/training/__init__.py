"""Training for the learned methods: the only package that imports JAX."""
