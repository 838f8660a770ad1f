"""Config, plan, engine, store and statistics; they know no task and no method by name."""
