"""Small networks over a sentence vector: the papers' recipes, and the default one."""
