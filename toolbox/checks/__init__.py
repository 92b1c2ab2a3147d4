"""Our numbers against other tools' numbers."""
