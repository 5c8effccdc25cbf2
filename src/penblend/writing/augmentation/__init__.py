"""More rows for labelled data: a prompted model writes them, and a classifier checks them."""
